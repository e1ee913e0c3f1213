/** Makes a Delta table equal to `data_lineage`, in one commit. */
import { randomUUID } from "node:crypto";
import { rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { allEnded, groupBy } from "../../core/collections.js";
import { DeltaLineageError } from "../../core/errors.js";
import { asText, type JsonObject } from "../../core/json.js";
import { decodePath } from "../../core/location.js";
import { backoffMillis } from "../../core/retry.js";
import type { TableHead } from "../../delta/types.js";
import type { Workbench } from "../../duckdb/workbench.js";
import type { NewFiles } from "../../storage/new-files.js";
import { writing } from "../../storage/whole-file.js";
import { edgeTable } from "../edge-table.js";
import type { DeltaExport } from "../types.js";
import { type DataFile, dataFiles, newDataPath, type Partition, viewPartitions } from "./partitions.js";
import { holdExactly, partitionOf, requireVacant, type Table, tagsOf, vectorOf } from "./present-files.js";
import { creationActions, PARTITION_COLUMN, requireWritable } from "./table-format.js";

export interface Destination extends Table {
  readonly files: NewFiles;
  readHead(): Promise<TableHead | null>;
}

/** Opens the registry as it is published now. */
export type OpenBench = <Result>(work: (bench: Workbench) => Promise<Result>) => Promise<Result>;

const ATTEMPTS = 20;
const UPLOADS_AT_ONCE = 8;

/** The add actions of files that are written and in no commit, by their content. A later attempt uses them again. */
type Uncommitted = Map<string, JsonObject>;

const keyOf = ({ name, rows, digest }: Partition): string => `${rows}/${digest}/${name}`;

export async function exportDelta(destination: Destination, openBench: OpenBench): Promise<DeltaExport> {
  const { location, files } = destination;
  const uncommitted: Uncommitted = new Map();
  try {
    for (let attempt = 1; attempt <= ATTEMPTS; attempt++) {
      // The table first and the registry second: so no export can put older rows over those of one that it follows.
      const head = await destination.readHead();
      if (head) requireWritable(location, head);
      else await requireVacant(destination);
      const result = await openBench((bench) => tryCommit(destination, bench, head, uncommitted));
      if (result) return result;
      await sleep(backoffMillis({ firstMs: 50, growth: "linear", jitter: [0, 1] }, attempt));
    }
  } finally {
    for (const add of uncommitted.values()) await files.discard(decodePath(asText(add["path"]) ?? ""));
  }
  throw new DeltaLineageError(
    "storage-failed",
    `Other writers committed to ${location} first, ${ATTEMPTS} times in a row.`,
    "Export again when it is quieter.",
  );
}

/** Null if another writer took the version. */
async function tryCommit(
  destination: Destination,
  bench: Workbench,
  head: TableHead | null,
  uncommitted: Uncommitted,
): Promise<DeltaExport | null> {
  const edges = await edgeTable(bench);
  const wanted = await viewPartitions(bench, edges);
  const outdated = groupBy(head?.files ?? [], partitionOf);
  const changed: Partition[] = [];
  for (const partition of wanted) {
    if (await holdExactly(destination, bench, outdated.get(partition.name) ?? [], partition))
      outdated.delete(partition.name);
    else changed.push(partition);
  }
  const committed = head === null || changed.length + outdated.size > 0;
  const result = {
    location: destination.location,
    version: (head?.version ?? -1) + Number(committed),
    committed,
    rows: rowsIn(wanted),
    partitions: wanted.length,
    partitions_written: changed.length,
    partitions_removed: outdated.size - changed.filter(({ name }) => outdated.has(name)).length,
  };
  if (!committed) return result;

  const unwritten = changed.filter((partition) => !uncommitted.has(keyOf(partition)));
  await writeData(destination, dataFiles(bench, edges, unwritten), uncommitted);
  const adds = new Map(changed.map((partition) => [keyOf(partition), uncommitted.get(keyOf(partition)) ?? {}]));
  const actions = commitActions(head, [...adds.values()], [...outdated.values()].flat(), rowsIn(changed));
  const commit = join(bench.folder, "commit.json");
  writing(commit, () => writeFileSync(commit, actions.map((action) => `${JSON.stringify(action)}\n`).join("")));

  // A commit that fails may still have landed, so its files are discarded only after a sure loss.
  for (const key of adds.keys()) uncommitted.delete(key);
  if (await destination.files.create(`_delta_log/${String(result.version).padStart(20, "0")}.json`, commit))
    return result;
  for (const [key, add] of adds) uncommitted.set(key, add);
  return null;
}

function rowsIn(partitions: readonly Partition[]): number {
  return partitions.reduce((sum, { rows }) => sum + rows, 0);
}

async function writeData(
  { files, location }: Destination,
  made: AsyncIterable<DataFile>,
  uncommitted: Uncommitted,
): Promise<void> {
  const upload = async ({ partition, localPath, stats }: DataFile): Promise<void> => {
    const path = newDataPath(partition.name);
    uncommitted.set(keyOf(partition), {
      path: encodeURI(path),
      partitionValues: { [PARTITION_COLUMN]: partition.name || null },
      size: statSync(localPath).size,
      modificationTime: Date.now(),
      dataChange: true,
      stats,
      tags: tagsOf(partition),
    });
    if (!(await files.create(path, localPath)))
      throw new DeltaLineageError("storage-failed", `${location} refused the new file ${path}.`, "Export again.");
    rmSync(localPath);
  };
  const waiting: DataFile[] = [];
  for await (const file of made)
    if (waiting.push(file) === UPLOADS_AT_ONCE) await allEnded(waiting.splice(0).map(upload));
  await allEnded(waiting.map(upload));
}

function commitActions(head: TableHead | null, adds: JsonObject[], removed: JsonObject[], rows: number): JsonObject[] {
  const time = Date.now();
  const commitInfo = {
    timestamp: time,
    operation: "WRITE",
    operationParameters: {
      mode: removed.length > 0 ? "Overwrite" : "Append",
      partitionBy: JSON.stringify([PARTITION_COLUMN]),
    },
    ...(head && { readVersion: head.version }),
    isolationLevel: "Serializable",
    isBlindAppend: false,
    operationMetrics: { numFiles: String(adds.length), numOutputRows: String(rows) },
    engineInfo: "delta-lineage",
    txnId: randomUUID(),
    // A stamp, so that a crawl does not count this as a write whose sources are unknown.
    userMetadata: JSON.stringify({ sources: [] }),
  };
  const removes = removed.map((add): JsonObject => {
    const { path = null, partitionValues = null, size = null } = add;
    const deletionVector = vectorOf(add);
    const file = { path, partitionValues, size, ...(deletionVector && { deletionVector }) };
    return { remove: { ...file, deletionTimestamp: time, dataChange: true, extendedFileMetadata: true } };
  });
  return [{ commitInfo }, ...(head ? [] : creationActions(time)), ...removes, ...adds.map((add) => ({ add }))];
}
