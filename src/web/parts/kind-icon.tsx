import {
  Cog,
  Database,
  Eye,
  FileChartColumn,
  FileCode,
  Folder,
  LayoutDashboard,
  type LucideIcon,
  Plug,
  Radio,
  Sigma,
  SquareFunction,
  Table2,
  Waves,
} from "lucide-react";
import type { ReactNode } from "react";
import type { ObjectType } from "../../core/object-types.js";
import type { NodeName } from "../../questions/scene/types.js";

const ICONS: Record<ObjectType, LucideIcon> = {
  table: Table2,
  view: Eye,
  query: FileCode,
  procedure: SquareFunction,
  job: Cog,
  metric: Sigma,
  report: FileChartColumn,
  dashboard: LayoutDashboard,
  api: Plug,
  location: Folder,
  topic: Radio,
  stream: Waves,
};

export function KindIcon({ node: { type, id } }: { node: Pick<NodeName, "type" | "id"> }): ReactNode {
  const Icon = type === "table" && id === null ? Database : ICONS[type];
  return <Icon aria-hidden />;
}
