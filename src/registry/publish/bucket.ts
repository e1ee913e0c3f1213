/** A registry in a bucket. This module loads the AWS SDK, so it is imported on demand. */
import { existsSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { RegistryAddress } from "../../core/access.js";
import { DeltaLineageError } from "../../core/errors.js";
import { download, peek, type RemoteVersion } from "../../storage/s3/remote-file.js";
import { backOff, type RemoteFile, withRemoteFile } from "../../storage/s3/remote-request.js";
import { checkConditions, PART_BYTES, replace } from "../../storage/s3/remote-upload.js";
import { Inbox } from "../inbox.js";
import { takeLock } from "../locks/lock.js";
import { checkHeader, HEADER_BYTES, noRegistry, type RegistryFile } from "../registry-file.js";
import { cacheFolder } from "./cache-folder.js";
import { clearOldCopies, copyPath, hasCopy, keepCopy } from "./cached-copies.js";
import { type Work, writeDraft } from "./draft.js";

const DOWNLOAD_ATTEMPTS = 10;
const DOWNLOAD_WAIT = 30 * 60;
const RACES_BEFORE_PAUSE = 2;
const LEAST_PAUSE_MS = 10_000;

export interface BucketWrite {
  readonly draft: string;
  readonly create: boolean;
  /** Seconds for which lost races are run again. */
  readonly wait: number;
  readonly onNotice?: (message: string) => void;
  readonly isUrgent?: boolean;
}

export function fetchPublished(url: string, address: RegistryAddress): Promise<RegistryFile> {
  const folder = cacheFolder(url, address);
  return withRemoteFile(url, address.access ?? {}, async (file) => {
    const version = await fetchNewest(file, folder);
    return version ? { path: copyPath(folder, version), exists: true } : { path: url, exists: false };
  });
}

/** Runs `work` on the newest version and publishes the result, as often as another writer comes first. */
export function publishInBucket<Result>(
  url: string,
  address: RegistryAddress,
  { draft, create, wait, onNotice, isUrgent }: BucketWrite,
  work: Work<Result>,
): Promise<Result> {
  const folder = cacheFolder(url, address);
  const startedAt = performance.now();
  let resumeEvents: (() => Promise<void>) | undefined;
  return withRemoteFile(url, address.access ?? {}, async (file) => {
    // A registry that vanishes under a writer must not be followed by an almost empty one.
    let mayCreate = create;
    for (let attempt = 1; ; attempt++) {
      const triedAt = performance.now();
      const base = await fetchNewest(file, folder);
      if (!base && !mayCreate) throw noRegistry(url);
      mayCreate &&= !base;
      const result = await writeDraft({ draft, base: base && copyPath(folder, base), name: url, isUrgent }, work);
      await checkServer(file, folder, statSync(draft).size > PART_BYTES);
      const version = await replace(file, base, draft);
      if (version) {
        // The work is published, so a failure to cache it is none of the write's.
        if (version.etag !== "") await keepCopy(folder, version, draft).catch(() => {});
        return result;
      }
      if (performance.now() - startedAt > wait * 1000) throw outrun(`Other writers kept publishing ${url} first.`);
      if (attempt === 1) onNotice?.(`Another writer published ${url} first. Adding this change to the new version.`);
      rmSync(draft);
      if (attempt >= RACES_BEFORE_PAUSE) {
        const earlier = resumeEvents;
        resumeEvents = await pauseEvents(address, LEAST_PAUSE_MS + 3 * (performance.now() - triedAt));
        await earlier?.();
      }
      await backOff(attempt);
    }
  }).finally(() => resumeEvents?.());
}

/** Asks servers to hold their events back, and returns the undoing. Without the right to ask, the races just go on. */
async function pauseEvents(address: RegistryAddress, milliseconds: number): Promise<() => Promise<void>> {
  const inbox = await Inbox.open(address);
  const resume = await inbox.pause(milliseconds).catch(() => null);
  return async () => {
    await resume?.().catch(() => {});
    inbox.close();
  };
}

/** Asks which version is current, and sees that the cache has it. */
async function fetchNewest(file: RemoteFile, folder: string): Promise<RemoteVersion | null> {
  for (let attempt = 1; attempt <= DOWNLOAD_ATTEMPTS; attempt++) {
    const version = await peek(file, HEADER_BYTES);
    if (!version) return null;
    checkHeader(version.head, file.url);
    clearOldCopies(folder, version);
    if (hasCopy(folder, version) || (await fetchOnce(file, folder, version))) return version;
  }
  throw outrun(`Other writers kept replacing ${file.url} before it could be downloaded.`);
}

/** Processes that want the same version share one download. */
async function fetchOnce(file: RemoteFile, folder: string, version: RemoteVersion): Promise<boolean> {
  const lock = await takeLock(join(folder, "downloads"), {
    wait: DOWNLOAD_WAIT,
    busy: (holder) =>
      new DeltaLineageError("registry-busy", `${holder} is still downloading ${file.url}.`, "End it if it is stuck."),
  });
  try {
    if (hasCopy(folder, version)) return true;
    const partial = join(lock.folder, "partial");
    if (!(await download(file, version, partial))) return false;
    await keepCopy(folder, version, partial);
    return true;
  } finally {
    lock.release();
  }
}

async function checkServer(file: RemoteFile, folder: string, inParts: boolean): Promise<void> {
  const passed = join(folder, inParts ? "checked-multipart" : "checked-put");
  if (!existsSync(passed) && (await checkConditions(file, inParts))) writeFileSync(passed, "");
}

function outrun(message: string): DeltaLineageError {
  return new DeltaLineageError("registry-busy", message, "Try again, or have them publish less often.");
}
