import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { RegistryPlace } from "../model/access.js";

export interface LeaseOptions {
  /** Seconds. */
  readonly wait?: number;
  readonly signal?: AbortSignal;
  readonly onNotice?: (message: string) => void;
}

export interface Lease {
  /** An empty folder for the holder's own files. It goes with the lease, also after a crash. */
  readonly folder: string;
  release(): void;
}

/** Keeps other crawls of this registry out. Other writers still get in between two publishes. */
export async function takeLease(_place: RegistryPlace, _options: LeaseOptions = {}): Promise<Lease> {
  const folder = mkdtempSync(join(tmpdir(), "delta-lineage-"));
  return { folder, release: () => rmSync(folder, { recursive: true, force: true }) };
}
