import { unique } from "../../core/collections.js";
import { DeltaLineageError } from "../../core/errors.js";
import { looksLikeLocation } from "../../core/location.js";
import { LineageGraph } from "../../graph/graph.js";
import type { TablePoint } from "../../graph/lookup/arguments.js";
import { findTable } from "../../graph/lookup/find-table.js";
import { findSubject, type Subject } from "../../graph/lookup/subject.js";
import { versionOf } from "../../graph/lookup/versions.js";
import type { Reader } from "../../registry/snapshots/read.js";
import { labelsOf } from "../labels/lookup.js";
import type { TableRow } from "../listings/types.js";
import { newerVersionCaveats } from "../newer-versions.js";
import { redactionCaveats } from "../retention.js";
import { stateAt } from "../states.js";
import type { DescribedColumn, Description } from "./types.js";

type Labels = Pick<Description, "owner" | "tags">;
type LabelsAt = (column: string | null) => Labels;

/** What a table or other object is, and its columns at one version. */
export async function describe(reader: Reader, point: TablePoint): Promise<Description> {
  const subject = await findSubject(await LineageGraph.open(reader), point.name, undefined, point.at ?? undefined);
  if (subject.column !== null) {
    throw new DeltaLineageError("unknown-table", `"${point.name}" is a column.`, `Ask about ${subject.name}.`);
  }
  const labels = await labelsOf(reader);
  const labelsAt: LabelsAt = (column) => labels(subject.node, column);
  return typeof subject.node === "number"
    ? describeTable(reader, subject, point, labelsAt)
    : describeObject(reader, subject, point, labelsAt);
}

async function describeTable(
  reader: Reader,
  subject: Subject,
  point: TablePoint,
  labelsAt: LabelsAt,
): Promise<Description> {
  const [table] = await reader.rows<Omit<TableRow, "first_seen_at" | "gone_at">>(
    "SELECT * EXCLUDE (first_seen_at, gone_at) FROM tables WHERE table_id = $id",
    { id: subject.node },
  );
  if (!table) throw new Error(`table ${subject.node} is not in the registry`);
  // A table whose newest commit cannot be read is still described, as it was last known.
  const { version, caveats } =
    point.version === "latest" && point.at === null
      ? { version: table.latest_version, caveats: await newerVersionCaveats(reader, table) }
      : await versionOf(reader, await findTable(reader, String(table.table_id)), point);
  const columns = version === null ? null : await columnsAt(reader, table.table_id, version, labelsAt);
  const unknown = `The registry does not know the schema of ${version === null ? "any version" : `v${version}`}.`;
  const properties = version === null ? null : await propertiesAt(reader, table.table_id, version);
  const hasHashes = /redacted_|\b0x/.test(JSON.stringify([properties, table.description, columns]));
  const redaction = hasHashes ? await redactionCaveats(reader) : [];
  return {
    ...table,
    type: "table",
    ...labelsAt(null),
    version,
    properties,
    columns,
    caveats: unique([...subject.caveats, ...caveats, ...(columns ? [] : [unknown]), ...redaction]),
  };
}

async function propertiesAt(reader: Reader, id: number, version: number): Promise<Description["properties"]> {
  const rows = await reader.rows<{ key: string; value: string | null }>(
    `SELECT key, value FROM _derived.state_properties
     WHERE table_id = $id AND $version BETWEEN from_version AND to_version ORDER BY key`,
    { id, version },
  );
  return rows.length === 0 ? null : Object.fromEntries(rows.map(({ key, value }) => [key, value]));
}

async function columnsAt(
  reader: Reader,
  id: number,
  version: number,
  labelsAt: LabelsAt,
): Promise<DescribedColumn[] | null> {
  const columns = (await stateAt(reader, id, version))?.columns;
  if (!columns) return null;
  const renames = await reader.rows<{ column_name: string; current_name: string | null }>(
    `SELECT column_name, current_name FROM _derived.renames
     WHERE table_id = $id AND $version BETWEEN from_version AND to_version`,
    { id, version },
  );
  const today = new Map(renames.map((row) => [row.column_name, row.current_name]));
  const names = new Map<number | null, string>(columns.map((column) => [column.position, column.column_name]));
  return columns.map(({ column_name, ...column }) => {
    const current_name = today.has(column_name) ? (today.get(column_name) ?? null) : column_name;
    return {
      column_name,
      parent_column: names.get(column.parent_position) ?? null,
      current_name,
      data_type: column.data_type,
      nullable: column.nullable,
      is_partition: column.is_partition,
      description: column.description,
      default_value: column.default_value,
      generated_from: column.generated_from,
      ...(current_name === null ? { owner: null, tags: [] } : labelsAt(current_name)),
    };
  });
}

async function describeObject(
  reader: Reader,
  { name, type, caveats }: Subject,
  point: TablePoint,
  labelsAt: LabelsAt,
): Promise<Description> {
  const [object] = await reader.rows<{ location: string | null; description: string | null; columns: string[] | null }>(
    `SELECT locations ->> '$[0]' AS location, description, columns::JSON::VARCHAR[] AS columns
     FROM _derived.objects WHERE name = $name`,
    { name },
  );
  const isToday = point.version === "latest" && point.at === null;
  return {
    table_id: null,
    table_name: name,
    qualified_name: null,
    schema_name: null,
    type,
    location: object?.location ?? (looksLikeLocation(name) ? name : null),
    delta_id: null,
    status: null,
    first_version: null,
    latest_version: null,
    last_commit_at: null,
    description: object?.description ?? null,
    ...labelsAt(null),
    version: null,
    properties: null,
    columns: object?.columns?.length
      ? object.columns.map((column_name) => ({
          column_name,
          parent_column: null,
          current_name: column_name,
          data_type: null,
          nullable: null,
          is_partition: null,
          description: null,
          default_value: null,
          generated_from: null,
          ...labelsAt(column_name),
        }))
      : null,
    caveats: [...caveats, ...(isToday ? [] : [`${name} is not a crawled table, so this is how it stands today.`])],
  };
}
