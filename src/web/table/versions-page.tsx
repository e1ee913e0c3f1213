import type { ReactNode } from "react";

export function VersionsPage(): ReactNode {
  return null;
}
