import { createHash } from "node:crypto";
import { accessSync, constants, lstatSync, mkdirSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import type { RegistryAddress } from "../../core/access.js";
import { DeltaLineageError, messageOf } from "../../core/errors.js";

const VARIABLE = "DELTA_LINEAGE_CACHE";

/** This user's private folder for one registry in a bucket. It is made if need be. */
export function cacheFolder(url: string, { access }: RegistryAddress): string {
  const { env } = process;
  const endpoint = access?.endpoint ?? (env["AWS_ENDPOINT_URL_S3"] || env["AWS_ENDPOINT_URL"] || "");
  const name = shortHash(`${endpoint} ${url}`);
  const chosen = env[VARIABLE];
  let failure: unknown;
  for (const root of chosen ? [() => resolve(chosen)] : [userCache, temporaryCache]) {
    try {
      return privateFolder(join(root(), name));
    } catch (error) {
      failure = error;
    }
  }
  throw new DeltaLineageError(
    "registry-failed",
    `There is no folder for a copy of ${url}: ${messageOf(failure)}.`,
    `Set ${VARIABLE} to a folder that this user may write.`,
    failure,
  );
}

export function shortHash(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 24);
}

function userCache(): string {
  const base = process.env["XDG_CACHE_HOME"] ?? "";
  const cache = isAbsolute(base) ? base : join(homedir(), ".cache");
  if (!isAbsolute(cache)) throw new Error("there is no home folder");
  return join(cache, "delta-lineage");
}

/** For pods, whose home is often read-only. */
function temporaryCache(): string {
  return privateFolder(join(tmpdir(), `delta-lineage-cache-${process.getuid?.() ?? "user"}`));
}

/** Whoever could write there could change every answer, so a folder that another user made first is refused. */
function privateFolder(path: string): string {
  mkdirSync(path, { recursive: true, mode: 0o700 });
  const stats = lstatSync(path);
  if (!stats.isDirectory() || stats.uid !== (process.getuid?.() ?? stats.uid)) {
    throw new Error(`${path} is not this user's own folder`);
  }
  accessSync(path, constants.W_OK);
  return path;
}
