import type { ReactNode } from "react";

export function ActivityPage(): ReactNode {
  return null;
}
