import type { ReactNode } from "react";

export function TaintPage(): ReactNode {
  return null;
}
