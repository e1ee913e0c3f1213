import type { ReactNode } from "react";

export function ImpactPage(): ReactNode {
  return null;
}
