import {
  closeSync,
  constants,
  type Dirent,
  fstatSync,
  opendirSync,
  openSync,
  readdirSync,
  readSync,
  realpathSync,
  type Stats,
  statfsSync,
  statSync,
} from "node:fs";
import { setImmediate } from "node:timers/promises";
import { compareText } from "../../core/collections.js";
import { DeltaLineageError, messageOf, systemCode } from "../../core/errors.js";
import { childOf } from "../../core/location.js";
import type { FileStat, Folder, Listing, ListOptions, Storage, StoredFile } from "../storage.js";

// Calls are synchronous: for small files they take a third of the time of fs.promises.
// That also lets all reads share one buffer.
const buffer = Buffer.allocUnsafeSlow(4 << 20);

/** Linux's number for the kind of file system that a mounted bucket is. Its folders' times are made up. */
const FUSE = 0x65735546;

export const diskStorage: Storage = {
  async resolveRoot(root) {
    const location = attempt(root, () => realpathSync.native(root));
    if (!attempt(root, () => statSync(location)).isDirectory()) {
      throw new DeltaLineageError("not-found", `${root} is a file.`, "Give a table's folder, or one above tables.");
    }
    return location;
  },

  async list(folder, options) {
    // Lets timers and signal handlers run between the synchronous stretches.
    await setImmediate();
    try {
      return listFolder(folder, options ?? {});
    } catch (error) {
      // Node gives a name that is not UTF-8 back in a form that it cannot open.
      if (systemCode(error) === "ENOENT" && /\uFFFD[^/]*$/.test(folder)) {
        throw new DeltaLineageError(
          "storage-failed",
          `The name of ${folder} is not UTF-8.`,
          "Rename it, or leave it out with --exclude.",
        );
      }
      if (systemCode(error) === "ENOENT" || systemCode(error) === "ENOTDIR") return { folders: [], files: [] };
      throw explain(error, folder);
    }
  },

  close() {},
};

/** For a log with a million names. Opening the stream costs more than reading a short log whole. */
function streamed(folder: string, only: (name: string) => boolean): Dirent[] {
  const entries: Dirent[] = [];
  const directory = opendirSync(folder, { bufferSize: 1024 });
  try {
    for (let entry = directory.readSync(); entry; entry = directory.readSync())
      if (only(entry.name)) entries.push(entry);
  } finally {
    directory.closeSync();
  }
  return entries;
}

function listFolder(folder: string, { only, mayBeHuge, unchanged }: ListOptions): Listing {
  // Before the names are read, so that a change in between shows next time.
  const { tag } = statOf(statSync(folder));
  const fileOf = (name: string): DiskFile => new DiskFile(name, childOf(folder, name));
  // A tag alone would miss a change within one tick of the clock.
  if (tag === unchanged?.tag && !fileOf(unchanged.next).exists())
    return { folders: [], files: [fileOf(unchanged.name)], tag };
  const entries =
    only && mayBeHuge
      ? streamed(folder, only)
      : readdirSync(folder, { withFileTypes: true }).filter(({ name }) => !only || only(name));
  const folders: Folder[] = [];
  const files: StoredFile[] = [];
  for (const entry of entries.sort((a, b) => compareText(a.name, b.name))) {
    const path = childOf(folder, entry.name);
    const location = entry.isDirectory() ? path : entry.isSymbolicLink() ? linkedFolder(path) : null;
    if (location === null) files.push(new DiskFile(entry.name, path));
    else folders.push({ name: entry.name, location });
  }
  return { folders, files, isSifted: only !== undefined, tag: statfsSync(folder).type === FUSE ? undefined : tag };
}

function linkedFolder(link: string): string | null {
  try {
    return statSync(link).isDirectory() ? realpathSync.native(link) : null;
  } catch {
    // A link that dangles or loops leads to no folder.
    return null;
  }
}

export class DiskFile implements StoredFile {
  constructor(
    readonly name: string,
    readonly location: string,
  ) {}

  exists(): boolean {
    return attempt(this.location, () => statSync(this.location, { throwIfNoEntry: false })) !== undefined;
  }

  stat(): FileStat {
    return statOf(attempt(this.location, () => statSync(this.location)));
  }

  async read(onChunk: (chunk: Uint8Array) => void): Promise<FileStat> {
    // Without O_NONBLOCK, a named pipe in a log would hang the crawl.
    const file = attempt(this.location, () => openSync(this.location, constants.O_RDONLY | constants.O_NONBLOCK));
    try {
      const stats = attempt(this.location, () => fstatSync(file));
      for (let left = stats.size; left > 0; ) {
        const length = attempt(this.location, () => readSync(file, buffer, 0, Math.min(left, buffer.length), null));
        if (length === 0) throw explain(new Error("it shrank while it was read"), this.location);
        onChunk(buffer.subarray(0, length));
        left -= length;
      }
      return statOf(stats);
    } finally {
      closeSync(file);
    }
  }
}

// A copy can keep a file's size and modification time, but not its change time.
function statOf(stats: Stats): FileStat {
  const tag = `${stats.size}-${stats.ino}-${stats.ctimeMs}`;
  return { size: stats.size, modifiedAt: Math.floor(stats.mtimeMs), tag };
}

function attempt<Result>(location: string, call: () => Result): Result {
  try {
    return call();
  } catch (error) {
    throw explain(error, location);
  }
}

function explain(error: unknown, location: string): DeltaLineageError {
  switch (systemCode(error)) {
    case "ENOENT":
    case "ENOTDIR":
      return new DeltaLineageError("not-found", `${location} does not exist.`, "Check the path.", error);
    case "EACCES":
    case "EPERM":
      return new DeltaLineageError(
        "access-denied",
        `Permission to read ${location} was denied.`,
        "Give this user read access, or leave it out with --exclude.",
        error,
      );
    default:
      return new DeltaLineageError(
        "storage-failed",
        `${location} could not be read: ${messageOf(error)}.`,
        "Check the disk or mount, then crawl again.",
        error,
      );
  }
}
