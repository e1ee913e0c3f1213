/** Copies of a registry in a bucket. Each is named for its version, appears whole, and never changes. */
import { chmodSync, readdirSync, renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import type { RemoteVersion } from "../../storage/s3/remote-file.js";
import { flush } from "../registry-file.js";
import { shortHash } from "./cache-folder.js";

/** Another process may have been given a copy's path, and not have opened it yet. */
const GRACE_MS = 15_000;
const COPY = /^copy_[0-9a-f]+\.duckdb$/;

export function copyPath(folder: string, { etag, size }: RemoteVersion): string {
  return join(folder, `copy_${shortHash(`${etag.replaceAll('"', "")} ${size}`)}.duckdb`);
}

export function hasCopy(folder: string, version: RemoteVersion): boolean {
  return statSync(copyPath(folder, version), { throwIfNoEntry: false })?.size === version.size;
}

export async function keepCopy(folder: string, version: RemoteVersion, file: string): Promise<void> {
  await flush(file);
  chmodSync(file, 0o400);
  renameSync(file, copyPath(folder, version));
}

export function clearOldCopies(folder: string, current: RemoteVersion): void {
  const copies = readdirSync(folder)
    .filter((name) => COPY.test(name))
    .map((name) => join(folder, name))
    .map((path) => ({ path, keptAt: statSync(path, { throwIfNoEntry: false })?.ctimeMs ?? 0 }))
    .sort((a, b) => a.keptAt - b.keptAt);
  for (const [index, { path, keptAt }] of copies.entries()) {
    const replacedAt = copies[index + 1]?.keptAt ?? keptAt;
    if (path !== copyPath(folder, current) && Date.now() - replacedAt > GRACE_MS) rmSync(path, { force: true });
  }
}
