/** Replays a log to its newest version (PROTOCOL.md, Action Reconciliation), keeping the actions as they were written. */
import { rmSync } from "node:fs";
import { join } from "node:path";
import { allEnded } from "../core/collections.js";
import { DeltaLineageError, hasCode, messageOf } from "../core/errors.js";
import { asText, isObject, type Json, type JsonObject, tryParseJson } from "../core/json.js";
import { childOf, decodePath } from "../core/location.js";
import { type Projection, readParquet } from "../duckdb/parquet.js";
import { scratchFolder } from "../duckdb/scratch-folder.js";
import type { Storage, StoredFile } from "../storage/storage.js";
import { saveCopy } from "../storage/whole-file.js";
import { isEmptyLog, type LogListing, listLog, newestVersion } from "./log-listing.js";
import type { TableHead } from "./types.js";

const ACTIONS: Projection = {
  metaData: null,
  protocol: null,
  sidecar: ["path"],
  add: ["path", "partitionValues", "size", "tags", "deletionVector"],
};
const READ_AHEAD = 16;

/** Null where there is no log. */
export async function readTableHead(storage: Storage, location: string): Promise<TableHead | null> {
  for (let attempt = 1; ; attempt++) {
    const log = await listLog(storage, location);
    if (isEmptyLog(log)) return null;
    try {
      return await replay(storage, log);
    } catch (error) {
      // Cleanup may delete a listed file, and a listing may miss a commit that lands meanwhile.
      if (attempt === 3 || !hasCode(error, "not-found", "bad-log-file")) throw error;
    }
  }
}

function damaged(where: string, reason: string): DeltaLineageError {
  const cause = `The table's state cannot be read from ${where}: ${reason}.`;
  return new DeltaLineageError("bad-log-file", cause, "Repair the log, or use a new location.");
}

async function replay(storage: Storage, log: LogListing): Promise<TableHead> {
  const [version, checkpoint] = [newestVersion(log), log.checkpoints.at(-1)];
  const start = checkpoint?.version ?? -1;
  const commits = log.commits.filter((commit) => commit.version > start);
  if (commits.length !== version - start || log.outOfRange.length > 0) throw damaged(log.folder, "commits are missing");

  const state: { protocol?: JsonObject; metaData?: JsonObject } = {};
  const files = new Map<string, JsonObject>();
  const sidecars: string[] = [];
  const apply = (actions: readonly JsonObject[], withRemoves: boolean): void => {
    // One commit may remove a path and add it with another deletion vector, in either order.
    for (const { remove } of withRemoves ? actions : []) if (isAction(remove)) files.delete(pathOf(remove));
    for (const { add, protocol, metaData, sidecar } of actions) {
      if (isAction(add)) files.set(pathOf(add), { ...add, stats: null });
      if (isAction(protocol)) state.protocol = protocol;
      if (isAction(metaData)) state.metaData = metaData;
      if (isAction(sidecar)) sidecars.push(pathOf(sidecar).replace(/.*\//, ""));
    }
  };

  for (const file of checkpoint?.files ?? []) apply(await actionsOf(file), false);
  const listed = sidecars.length > 0 ? (await storage.list(childOf(log.folder, "_sidecars"))).files : [];
  for (const name of sidecars) {
    const file = listed.find((sidecar) => sidecar.name === name);
    if (!file) throw damaged(log.folder, `the sidecar ${name} is missing`);
    apply(await actionsOf(file), false);
  }
  for (let at = 0; at < commits.length; at += READ_AHEAD) {
    const read = await allEnded(commits.slice(at, at + READ_AHEAD).map(({ file }) => actionsOf(file)));
    for (const actions of read) apply(actions, true);
  }
  const { protocol, metaData } = state;
  if (!protocol || !metaData) throw damaged(log.folder, "it has no protocol or no metaData");
  return { version, protocol, metaData, files: [...files.values()] };
}

/** Some writers store an absent action as a struct of nulls. */
function isAction(body: Json | undefined): body is JsonObject {
  return isObject(body) && Object.values(body).some((value) => value !== null);
}

function pathOf(action: JsonObject): string {
  return decodePath(asText(action["path"]) ?? "");
}

async function actionsOf(file: StoredFile): Promise<JsonObject[]> {
  if (!file.name.endsWith(".json")) return parquetActions(file);
  const chunks: Buffer[] = [];
  await file.read((chunk) => chunks.push(Buffer.from(chunk)));
  const lines = Buffer.concat(chunks).toString().split("\n");
  const actions = lines.flatMap((line) => (line.trim() === "" ? [] : [tryParseJson(line.trim())]));
  if (actions.length > 0 && actions.every(isObject)) return actions;
  throw damaged(file.location, "it is not a JSON action on each line");
}

async function parquetActions(file: StoredFile): Promise<JsonObject[]> {
  const folder = scratchFolder();
  try {
    const copy = join(folder, "checkpoint.parquet");
    await saveCopy(file, copy);
    const batches: JsonObject[][] = [];
    for await (const rows of readParquet(copy, ACTIONS)) batches.push(rows);
    return batches.flat();
  } catch (error) {
    throw error instanceof DeltaLineageError ? error : damaged(file.location, messageOf(error).split("\n")[0] ?? "");
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
