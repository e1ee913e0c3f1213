import type { LimitFunction } from "p-limit";
import { type DeltaLineageError, hasCode } from "../core/errors.js";
import { childOf } from "../core/location.js";
import type { Folder, Listing, Storage, StoredFile } from "../storage/storage.js";
import { isEmptyLog, LOG_FOLDER, listLog } from "./log-listing.js";
import type { PathFilter } from "./path-filter.js";
import { isStreamCheckpoint } from "./stream-checkpoint.js";

export interface Walk {
  readonly storage: Storage;
  readonly limit: LimitFunction;
  /** A known table's folder is not listed at all. */
  isKnownTable(location: string): boolean;
  isKnownStream(location: string): boolean;
  onTable(location: string): void;
  onStream(location: string): void;
  /** The files of each listed folder that is no table. */
  readonly onFiles?: (folder: string, files: readonly StoredFile[]) => void;
  onFailure(location: string, error: DeltaLineageError): void;
}

const STREAM_FOLDER = /^(?:offsets|commits|sources|state)$/;
const RANDOM_PREFIX = /^[A-Za-z0-9]{2}$/;

const DATA_FOLDER = /=|^_(?:delta_log|delta_index|change_data|symlink_format_manifest|spark_metadata|temporary)$/;

/** Leaves out a table's partitions, Delta's own folders and randomised prefixes: there may be thousands. */
function worthALook(folders: readonly Folder[]): Folder[] {
  const randomised = folders.filter(({ name }) => RANDOM_PREFIX.test(name)).length > 8;
  return folders.filter(({ name }) => !DATA_FOLDER.test(name) && !(randomised && RANDOM_PREFIX.test(name)));
}

interface Inspection {
  readonly isTable: boolean;
  readonly isStream?: boolean;
  readonly folders: readonly Folder[];
}

/**
 * Finds the tables and stream checkpoints under `root`, with one listing a folder. Listing a new table's folder costs a page,
 * but saves a separate probe for a log in every folder, and finds tables inside tables.
 */
export async function discover(walk: Walk, root: string, filter: PathFilter): Promise<void> {
  // Symbolic links can lead to a folder twice, or in a circle.
  const visited = new Set<string>();
  const visit = async (location: string, path: readonly string[]): Promise<void> => {
    if (visited.has(location) || (path.length > 0 && filter.excludes(path))) return;
    visited.add(location);
    const remembered = { isTable: walk.isKnownTable(location), isStream: walk.isKnownStream(location), folders: [] };
    const isKnown = path.length > 0 && (remembered.isTable || remembered.isStream);
    const { isTable, isStream, folders }: Inspection = isKnown ? remembered : await walk.limit(inspect, walk, location);
    if (isTable && filter.accepts(path)) walk.onTable(location);
    if (isStream) walk.onStream(location);
    const inner = (isTable ? worthALook(folders) : folders).filter(
      ({ name }) => !(isStream && STREAM_FOLDER.test(name)),
    );
    await Promise.all(inner.map((folder) => visit(folder.location, [...path, folder.name])));
  };
  await visit(root, []);
}

async function inspect(walk: Walk, location: string): Promise<Inspection> {
  const { storage } = walk;
  const showsLog = (listing: Listing): boolean => listing.folders.some(({ name }) => name === LOG_FOLDER);
  let probed: Promise<boolean> | undefined;
  const probe = (): Promise<boolean> => (probed ??= listLog(storage, location).then((log) => !isEmptyLog(log)));
  try {
    // A table's data files can fill thousands of pages, so its listing ends with the first that holds any.
    const enough = (soFar: Listing): Promise<boolean> | boolean =>
      soFar.files.length > 0 && (showsLog(soFar) || probe());
    const listing = await storage.list(location, { enough });
    const isTable = showsLog(listing) || (await probed) === true;
    if (!isTable) walk.onFiles?.(location, listing.files);
    return { isTable, isStream: isStreamCheckpoint(listing), folders: listing.folders };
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
