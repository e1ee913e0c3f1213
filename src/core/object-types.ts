export const OBJECT_TYPES = [
  "table",
  "view",
  "query",
  "procedure",
  "job",
  "metric",
  "report",
  "dashboard",
  "api",
  "location",
  "topic",
  "stream",
] as const;
export type ObjectType = (typeof OBJECT_TYPES)[number];

/** These hold rows, and SQL can name them. An object of any other type has its type in front of its name. */
export function isDataset(type: ObjectType): boolean {
  return ["table", "view", "location", "topic", "stream"].includes(type);
}

export function typeText(type: ObjectType, tableId: number | null): string {
  return type === "table" && tableId === null ? "external table" : type;
}
