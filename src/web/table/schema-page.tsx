import type { ReactNode } from "react";

export function SchemaPage(): ReactNode {
  return null;
}
