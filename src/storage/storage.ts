/** Read-only access to a lake. Failures are DeltaLineageErrors, and a failure never looks like an empty folder. */

import type { S3Access, StorageCall } from "../core/access.js";

export interface LakeOptions {
  readonly concurrency: number;
  readonly access?: Readonly<Record<string, S3Access>>;
  /** Ends the requests in flight, and the waits between tries. */
  readonly signal?: AbortSignal;
  readonly onCall?: (call: StorageCall) => void;
}

export interface FileStat {
  readonly size: number;
  readonly modifiedAt: number;
  /** Differs whenever the content may differ. */
  readonly tag: string;
}

export interface StoredFile {
  readonly name: string;
  readonly location: string;
  stat(): FileStat;
  /** Hands over the content in order, chunk by chunk. A chunk is valid only during its call. */
  read(onChunk: (chunk: Uint8Array) => void): Promise<FileStat>;
}

export interface Folder {
  readonly name: string;
  /** With symbolic links resolved, so that one folder has one location. */
  readonly location: string;
}

/** The direct children of a folder, in no promised order. A folder that does not exist has none. */
export interface Listing {
  readonly folders: readonly Folder[];
  readonly files: readonly StoredFile[];
  /** Whether `only` chose the names. */
  readonly isSifted?: boolean;
  /** Where a store has one for folders, it changes when a name comes or goes. */
  readonly tag?: string;
}

export interface ListOptions {
  /** Names up to this one may be left out. */
  readonly startAfter?: string;
  /** A store that has to read every name anyway, as a disk does, keeps those that pass this and ignores `startAfter`. */
  readonly only?: (name: string) => boolean;
  /** While the folder has this tag and lacks the name `next`, a disk gives the file `name` alone, and reads no names. */
  readonly unchanged?: { readonly tag: string; readonly name: string; readonly next: string };
  /** The folder may hold more names than are worth having in memory at once. */
  readonly mayBeHuge?: boolean;
  /** Asked after each page but the last; true ends the listing early. */
  readonly enough?: (soFar: Listing) => boolean | Promise<boolean>;
}

export interface Storage {
  /** The root's one spelling. Fails when nothing is there. */
  resolveRoot(root: string): Promise<string>;
  list(folder: string, options?: ListOptions): Promise<Listing>;
  close(): void;
}

/** A flat folder that several processes share. A file appears whole, and is durable once `write` has returned. */
export interface SmallFiles {
  location(): string;
  list(): Promise<string[]>;
  /** Null where someone has removed it. */
  read(name: string): Promise<string | null>;
  write(name: string, text: string): Promise<void>;
  remove(name: string): Promise<void>;
  close(): void;
}
