/** A table's commits and incoming edges as arrays of numbers, so that ten million edges fit in memory. */
import { lastAtOrBelow } from "../../lineage/timeline.js";
import type { Effect } from "../../model/claim.js";
import { compareText, groupBy } from "../../model/collections.js";
import type { Reader } from "../../registry/read.js";
import { kept, warming } from "../warm.js";
import { claimsFullOverwrite } from "./files.js";
import type { GraphCommit, GraphEdge, GraphTable, NodeId } from "./store.js";
import { allTables, type TableSummary, WANTED } from "./summaries.js";

/** What many commits, or many edges of one link, have in common. */
export type CommitKind = Pick<GraphCommit, "job_id" | "operation" | "effect"> & { readonly names_sources: boolean };
export type EdgeKind = Pick<GraphEdge, "source_type" | "evidence" | "certainty" | "within_table">;

type Numbers = Int16Array | Int32Array | Float64Array;

/** The places of an edge's numbers. NONE stands for null. */
export const [TARGET, SOURCE, EARLIEST, CHANGES_FROM, KIND, COMMIT, STRIDE] = [0, 1, 2, 3, 4, 5, 6] as const;
export const NONE = -1;

/** One link's edges, oldest first. */
export class Strand {
  readonly length: number;
  /** Whether every edge has a source version, and neither end of what they read ever goes back. */
  readonly readsInOrder: boolean = true;
  readonly readsUnknown: boolean = false;

  constructor(
    private readonly numbers: Numbers,
    readonly kinds: readonly EdgeKind[],
  ) {
    this.length = numbers.length / STRIDE;
    for (let at = 0; at < this.length; at++) {
      const goesBack =
        at > 0 && (this.get(at, SOURCE) < this.get(at - 1, SOURCE) || this.readFrom(at) < this.readFrom(at - 1));
      if (this.get(at, SOURCE) === NONE) this.readsUnknown = true;
      if (goesBack || this.readsUnknown) this.readsInOrder = false;
    }
  }

  get(at: number, place: number): number {
    return this.numbers[at * STRIDE + place] ?? NONE;
  }

  orNull(at: number, place: number): number | null {
    const value = this.get(at, place);
    return value === NONE ? null : value;
  }

  /** The oldest version that an edge may have read. */
  readFrom(at: number): number {
    return this.orNull(at, CHANGES_FROM) ?? this.orNull(at, EARLIEST) ?? this.get(at, SOURCE);
  }

  /** The first edge whose number at `place` is at least `value`, where those ascend. */
  firstFrom(place: number, value: number): number {
    let [low, high] = [0, this.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.get(middle, place) < value) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

export interface PackedTable {
  readonly isPartitioned: boolean;
  /** These three are by commit, oldest first. */
  readonly versions: Numbers;
  readonly times: Numbers;
  readonly kindIndexes: Numbers;
  readonly kinds: readonly CommitKind[];
  /** The versions that changed data, and do not say what they read. */
  readonly unsourced: Numbers;
  /** The versions that restore, truncate, or claim to overwrite the whole table. */
  readonly resets: Numbers;
  readonly strands: ReadonlyMap<NodeId, Strand>;
}

interface CommitGroup extends CommitKind {
  readonly table_id: number;
  /** JSON: version and time, for each commit. */
  readonly numbers: string;
}

interface EdgeGroup extends EdgeKind {
  readonly table_id: number;
  readonly source_table_id: number | null;
  readonly source_name: string | null;
  /** JSON: the four versions, for each edge. */
  readonly numbers: string;
}

const COMMITS = `
  SELECT table_id, coalesce(c.job_id, CASE WHEN NOT s.stale THEN s.job_id END, c.txn_app_id) AS job_id, c.operation, c.effect,
    coalesce(s.names_sources OR c.operation = 'CONVERT', false) AS names_sources,
    '[' || string_agg(concat(version, ',', epoch_ms(c.committed_at)), ',') || ']' AS numbers
  FROM (FROM _derived.commits WHERE table_id ${WANTED}) c
  LEFT JOIN (FROM _derived.stamps WHERE table_id ${WANTED}) s USING (table_id, version)
  GROUP BY 1, 2, 3, 4, 5`;
const EDGES = `
  SELECT target_table_id AS table_id, source_table_id, source_name, source_type, evidence, certainty, within_table,
    '[' || string_agg(concat_ws(',', target_version, coalesce(source_version, ${NONE}),
      coalesce(earliest_possible_version, ${NONE}), coalesce(changes_from_version, ${NONE})), ',') || ']' AS numbers
  FROM _derived.edges WHERE target_table_id ${WANTED} GROUP BY 1, 2, 3, 4, 5, 6, 7`;
const PARTITIONED = `SELECT DISTINCT table_id FROM _derived.states WHERE partition_columns <> '[]' AND table_id ${WANTED}`;

export function isReset({ effect, operation }: { effect: Effect; operation: string | null }): boolean {
  return effect === "restore" || operation === "TRUNCATE";
}

function narrow(values: readonly number[]): Numbers {
  let most = 0;
  for (const value of values) most = Math.max(most, Math.abs(value));
  return new (most < 2 ** 15 ? Int16Array : most < 2 ** 31 ? Int32Array : Float64Array)(values);
}

/** Each group's numbers as records of `width`, followed by the group's index. */
function recordsOf(groups: readonly { numbers: string }[], width: number): number[][] {
  const records: number[][] = [];
  for (const [index, group] of groups.entries()) {
    const numbers = JSON.parse(group.numbers) as number[];
    for (let at = 0; at < numbers.length; at += width) {
      const [a = 0, b = 0] = [numbers[at], numbers[at + 1]];
      records.push(width === 2 ? [a, b, index] : [a, b, numbers[at + 2] ?? 0, numbers[at + 3] ?? 0, index]);
    }
  }
  return records;
}

function pack(
  commitGroups: readonly CommitGroup[],
  edgeGroups: readonly EdgeGroup[],
  isPartitioned: boolean,
): PackedTable {
  const commits = recordsOf(commitGroups, 2).sort((a, b) => (a[0] ?? 0) - (b[0] ?? 0));
  const column = (place: number): number[] => commits.map((commit) => commit[place] ?? 0);
  const [versions, kindIndexes] = [column(0), column(2)];
  const kinds = commitGroups.map(({ numbers: _, ...kind }) => kind);
  const sourced = new Uint8Array(commits.length);
  const strands = new Map<NodeId, Strand>();
  for (const [source, groups] of groupBy(edgeGroups, (group) => group.source_table_id ?? group.source_name ?? "")) {
    groups.sort((a, b) => compareText(a.certainty, b.certainty) || compareText(a.evidence, b.evidence));
    const by = (a: number[], b: number[], place: number): number => nullLast(a[place]) - nullLast(b[place]);
    const edges = recordsOf(groups, 4).sort((a, b) => by(a, b, TARGET) || by(a, b, SOURCE) || by(a, b, CHANGES_FROM));
    const numbers: number[] = [];
    for (const edge of edges) {
      const commit = lastAtOrBelow(versions, edge[TARGET] ?? 0);
      if (!groups[edge[KIND] ?? 0]?.within_table) sourced[commit] = 1;
      for (const value of edge) numbers.push(value);
      numbers.push(commit);
    }
    const edgeKinds = groups.map(({ source_type, evidence, certainty, within_table }) => ({
      source_type,
      evidence,
      certainty,
      within_table,
    }));
    strands.set(source, new Strand(narrow(numbers), edgeKinds));
  }
  const where = (test: (kind: CommitKind, at: number) => boolean): Numbers =>
    narrow(
      versions.filter((_, at) => {
        const kind = kinds[kindIndexes[at] ?? 0];
        return kind !== undefined && test(kind, at);
      }),
    );
  return {
    isPartitioned,
    versions: narrow(versions),
    times: narrow(column(1)),
    kindIndexes: narrow(kindIndexes),
    kinds,
    unsourced: where((kind, at) => kind.effect !== "none" && !kind.names_sources && !sourced[at]),
    resets: where((kind) => isReset(kind) || claimsFullOverwrite(kind as unknown as GraphCommit)),
    strands,
  };
}

function nullLast(value = NONE): number {
  return value === NONE ? Number.MAX_SAFE_INTEGER : value;
}

/** For edges that are already in memory, and in order. Their kinds are the edges themselves. */
export function strandOf(table: GraphTable, edges: readonly GraphEdge[]): Strand {
  const versions = table.commits.map((commit) => commit.version);
  const numbers = edges.flatMap((edge, at) => [
    edge.target_version,
    edge.source_version ?? NONE,
    edge.earliest_possible_version ?? NONE,
    edge.changes_from_version ?? NONE,
    at,
    lastAtOrBelow(versions, edge.target_version),
  ]);
  return new Strand(narrow(numbers), edges);
}

// Commits and edges: about 350 MB.
const MOST_KEPT = 16_000_000;
const READ_AT_ONCE = 500_000;
const PACKED_BETWEEN_PAUSES = 20_000;

interface Entry extends Pick<TableSummary, "digest" | "size"> {
  readonly packed: PackedTable;
}

const cacheOf = kept(() => ({ entries: new Map<number, Entry>(), size: 0 }), "ofRegistry");

function cached(reader: Reader, { id, digest, size }: TableSummary): PackedTable | undefined {
  const entry = cacheOf(reader).entries.get(id);
  return entry?.digest === digest && entry.size === size ? entry.packed : undefined;
}

function keep(reader: Reader, { id, digest, size }: TableSummary, packed: PackedTable): void {
  const cache = cacheOf(reader);
  cache.size += size - (cache.entries.get(id)?.size ?? 0);
  cache.entries.delete(id);
  cache.entries.set(id, { digest, size, packed });
  if (cache.size <= MOST_KEPT) return;
  for (const [oldest, entry] of cache.entries) {
    if (cache.size <= MOST_KEPT) break;
    cache.entries.delete(oldest);
    cache.size -= entry.size;
  }
}

/** Adds `tables` to `into`. A table that no crawl has touched since it was last read is not read again. */
export async function loadPacked(
  reader: Reader,
  tables: Iterable<TableSummary>,
  into = new Map<number, PackedTable>(),
): Promise<void> {
  const missing = new Map<number, TableSummary>();
  for (const table of tables) {
    const packed = into.get(table.id) ?? cached(reader, table);
    if (packed) into.set(table.id, packed);
    else missing.set(table.id, table);
  }
  while (missing.size > 0) {
    const batch = firstBatch(missing.values());
    const ids = batch.map(({ id }) => id);
    const [commits, edges, partitioned] = await Promise.all([
      reader.rows<CommitGroup>(COMMITS, { ids }).then(byTable),
      reader.rows<EdgeGroup>(EDGES, { ids }).then(byTable),
      reader.rows<{ table_id: number }>(PARTITIONED, { ids }).then(byTable),
    ]);
    let sincePause = 0;
    for (const table of batch) {
      const packed = pack(commits.get(table.id) ?? [], edges.get(table.id) ?? [], partitioned.has(table.id));
      keep(reader, table, packed);
      into.set(table.id, packed);
      missing.delete(table.id);
      // Other questions get their turn.
      if ((sincePause += table.size) < PACKED_BETWEEN_PAUSES) continue;
      await new Promise(setImmediate);
      sincePause = 0;
    }
  }
}

function byTable<Row extends { table_id: number }>(rows: readonly Row[]): Map<number, Row[]> {
  return groupBy(rows, (row) => row.table_id);
}

function firstBatch(tables: Iterable<TableSummary>): TableSummary[] {
  const batch: TableSummary[] = [];
  let size = 0;
  for (const table of tables) {
    batch.push(table);
    if ((size += table.size) >= READ_AT_ONCE) break;
  }
  return batch;
}

/** Reads ahead, for as long as the cache has room. */
export const warmPacked = warming(async (reader) => {
  const tables = allTables(reader);
  if (!tables) throw new Error("the list of tables is not in memory yet");
  const batch = firstBatch([...tables].filter((table) => !cached(reader, table)));
  const { entries, size } = cacheOf(reader);
  const after = batch.reduce((sum, table) => sum + table.size - (entries.get(table.id)?.size ?? 0), size);
  if (batch.length === 0 || after > MOST_KEPT) return true;
  await loadPacked(reader, batch);
  return false;
});
