import type { LimitFunction } from "p-limit";
import { type DeltaLineageError, hasCode } from "../model/errors.js";
import { childOf } from "../model/location.js";
import type { Folder, Listing, Storage } from "../storage/storage.js";
import { isEmptyLog, LOG_FOLDER, listLog } from "./log-listing.js";
import type { PathFilter } from "./path-filter.js";

export interface Walk {
  readonly storage: Storage;
  readonly limit: LimitFunction;
  /** Locations already walked, so that overlapping roots and symbolic links find a table once. */
  readonly visited: Set<string>;
  /** A known table's folder is not listed at all. */
  isKnownTable(location: string): boolean;
  onTable(location: string): void;
  onFailure(location: string, error: DeltaLineageError): void;
}

const RANDOM_PREFIX = /^[A-Za-z0-9]{2}$/;

/** Leaves out a table's partitions, hidden folders and randomised prefixes: there may be thousands. */
function possibleTables(folders: readonly Folder[]): Folder[] {
  const randomised = folders.filter(({ name }) => RANDOM_PREFIX.test(name)).length > 8;
  return folders.filter(({ name }) => !/=|^[_.]/.test(name) && !(randomised && RANDOM_PREFIX.test(name)));
}

/** Finds the folders under `root` that have a `_delta_log`, with one listing a folder. */
export async function discoverTables(walk: Walk, root: string, filter: PathFilter): Promise<void> {
  const visit = async (location: string, path: readonly string[]): Promise<void> => {
    if (walk.visited.has(location) || (path.length > 0 && filter.excludes(path))) return;
    walk.visited.add(location);
    const known = walk.isKnownTable(location) && path.length > 0;
    const { isTable, folders } = known ? { isTable: true, folders: [] } : await walk.limit(inspect, walk, location);
    if (isTable && filter.accepts(path)) walk.onTable(location);
    const inner = isTable ? possibleTables(folders) : folders;
    await Promise.all(inner.map((folder) => visit(folder.location, [...path, folder.name])));
  };
  await visit(root, []);
}

async function inspect(walk: Walk, location: string): Promise<{ isTable: boolean; folders: readonly Folder[] }> {
  const { storage } = walk;
  const showsLog = (listing: Listing): boolean => listing.folders.some(({ name }) => name === LOG_FOLDER);
  let probed: Promise<boolean> | undefined;
  const probe = (): Promise<boolean> => (probed ??= listLog(storage, location).then((log) => !isEmptyLog(log)));
  try {
    // A table's data files can fill thousands of pages, so its listing ends with the first that holds any.
    const enough = (soFar: Listing): Promise<boolean> | boolean =>
      soFar.files.length > 0 && (showsLog(soFar) || probe());
    const listing = await storage.list(location, { enough });
    return { isTable: showsLog(listing) || (await probed) === true, folders: listing.folders };
  } catch (error) {
    if (!hasCode(error, "access-denied", "storage-failed")) throw error;
    // A policy may allow the log and nothing else.
    const isTable = error.code === "access-denied" && (await probe().catch(() => false));
    if (!isTable) walk.onFailure(location, error);
    return { isTable, folders: [] };
  }
}

export function pathBelow(root: string, location: string): string[] {
  return location === root ? [] : location.slice(childOf(root, "").length).split("/");
}
