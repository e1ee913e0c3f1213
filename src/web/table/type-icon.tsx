import {
  Cable,
  ChartColumn,
  Columns3,
  Eye,
  FileCode,
  Folder,
  Gauge,
  LayoutDashboard,
  type LucideIcon,
  Radio,
  Table2,
  User,
  Workflow,
} from "lucide-react";
import type { ReactNode } from "react";
import type { ObjectType } from "../../model/object-types.js";

const ICONS: Record<ObjectType | "column" | "user", LucideIcon> = {
  table: Table2,
  view: Eye,
  query: FileCode,
  procedure: FileCode,
  job: Workflow,
  metric: Gauge,
  report: ChartColumn,
  dashboard: LayoutDashboard,
  api: Cable,
  location: Folder,
  topic: Radio,
  stream: Radio,
  column: Columns3,
  user: User,
};

export function TypeIcon({ type }: { type: keyof typeof ICONS }): ReactNode {
  const Icon = ICONS[type];
  return <Icon aria-hidden />;
}

/** A table that no crawl has read is told from those that one has. */
export function typeWord({ type, table_id }: { type: ObjectType; table_id: number | null }): string {
  return type === "table" && table_id === null ? "external table" : type;
}
