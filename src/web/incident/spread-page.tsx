import type { ReactNode } from "react";

export function SpreadPage(): ReactNode {
  return null;
}
