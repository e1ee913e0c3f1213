import type { ReactNode } from "react";

export function ProblemsPage(): ReactNode {
  return null;
}
