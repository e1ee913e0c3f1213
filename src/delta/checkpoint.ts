import { closeSync, mkdtempSync, openSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Action } from "../core/action.js";
import { DeltaLineageError, messageOf } from "../core/errors.js";
import { asObject, asText, isObject } from "../core/json.js";
import { childOf, decodePath } from "../core/location.js";
import { type Projection, readParquet } from "../duckdb/parquet.js";
import type { Storage, StoredFile } from "../storage/storage.js";
import { fileAction } from "./actions.js";
import { badLogFile, readJsonActions } from "./commit.js";
import type { Checkpoint } from "./log-listing.js";

const HEADER: Projection = { metaData: null, protocol: null, txn: null, domainMetadata: null, sidecar: ["path"] };
const FILES: Projection = {
  add: ["path", "size", "partitionValues", "dataChange", "stats", "stats_parsed.numRecords", "deletionVector"],
};

/** Streams a checkpoint's metadata, protocol and live files, from its parts and sidecars. */
export async function readCheckpoint(
  storage: Storage,
  logFolder: string,
  checkpoint: Checkpoint,
  emit: (action: Action) => void,
): Promise<void> {
  const sidecars: string[] = [];
  const kinds = new Set<string>();
  const take = (action: Action): void => {
    kinds.add(action.kind);
    if (action.type === "text" && action.kind === "sidecar") sidecars.push(asText(asObject(action.text)["path"]) ?? "");
    else if (action.kind !== "remove" && action.kind !== "checkpointMetadata") emit(action);
  };
  for (const file of checkpoint.files) await readPart(file, { ...HEADER, ...FILES }, take);
  if (!kinds.has("metaData")) throw badLogFile(checkpoint.files[0].location, "it holds no metaData action");
  if (sidecars.length === 0) return;

  // A sidecar's path may be a full URI, but the file is always in this folder (PROTOCOL.md, Sidecar File Information).
  const folder = childOf(logFolder, "_sidecars");
  const listed = new Map((await storage.list(folder)).files.map((file) => [file.name, file]));
  for (const path of sidecars) {
    const name = decodePath(path.slice(path.lastIndexOf("/") + 1));
    const file = listed.get(name);
    if (!file) throw badLogFile(checkpoint.files[0].location, `its sidecar ${childOf(folder, name)} is missing`);
    await readPart(file, FILES, take);
  }
}

/** The table's `metaData.id` as a checkpoint has it, without reading its files. */
export async function readCheckpointId(checkpoint: Checkpoint): Promise<string | null> {
  let id: string | null = null;
  for (const file of checkpoint.files) {
    await readPart(file, HEADER, (action) => (id ??= deltaIdOf(action)));
    if (id !== null) break;
  }
  return id;
}

export function deltaIdOf(action: Action): string | null {
  return action.type === "text" && action.kind === "metaData" ? asText(asObject(action.text)["id"]) : null;
}

async function readPart(file: StoredFile, projection: Projection, emit: (action: Action) => void): Promise<void> {
  if (file.name.endsWith(".json")) {
    await readJsonActions(file, emit);
    return;
  }
  for await (const actions of parquetActions(file, projection)) for (const action of actions) emit(action);
}

// DuckDB reads a private copy: it cannot reach S3 without an extension, and takes `[` or `*` in a path for a pattern.
async function* parquetActions(file: StoredFile, projection: Projection): AsyncGenerator<Action[]> {
  const folder = inTempFolder(file, () => mkdtempSync(join(tmpdir(), "delta-lineage-")));
  const copy = join(folder, "checkpoint.parquet");
  try {
    const handle = inTempFolder(file, () => openSync(copy, "w"));
    await file.read((chunk) => inTempFolder(file, () => writeFileSync(handle, chunk))).finally(() => closeSync(handle));
    for await (const rows of readParquet(copy, projection)) {
      yield rows.flatMap((row) =>
        Object.entries(row).flatMap(([kind, body]): Action[] => {
          // Some writers store an absent action as a struct of nulls.
          if (!isObject(body) || Object.values(body).every((value) => value === null)) return [];
          return [kind === "add" ? fileAction(kind, body) : { type: "text", kind, text: JSON.stringify(body) }];
        }),
      );
    }
  } catch (error) {
    if (error instanceof DeltaLineageError) throw error;
    throw badLogFile(file.location, messageOf(error).split("\n")[0]?.replaceAll(copy, file.name) ?? "");
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

function inTempFolder<Result>(file: StoredFile, call: () => Result): Result {
  try {
    return call();
  } catch (error) {
    const cause = `${file.location} could not be copied to ${tmpdir()} to be read: ${messageOf(error)}.`;
    throw new DeltaLineageError(
      "storage-failed",
      cause,
      "Point TMPDIR at a folder that may be written and has room.",
      error,
    );
  }
}
