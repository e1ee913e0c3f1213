import type { StorageCall } from "../../core/access.js";
import { getOrAdd } from "../../core/collections.js";
import { DeltaLineageError } from "../../core/errors.js";
import { hasScheme } from "../../core/location.js";
import type { Storage, StoredFile } from "../../storage/storage.js";

export interface CallCount extends Pick<StorageCall, "storage" | "call" | "status" | "milliseconds" | "bytes"> {
  readonly calls: number;
  readonly retries: number;
}

/** Sums up requests to storage by their kind and outcome. */
export class CallTally {
  private readonly counts = new Map<string, { -readonly [Key in keyof CallCount]: CallCount[Key] }>();

  add({ storage, call, status, calls, retries, milliseconds, bytes }: CallCount): void {
    const zero = { storage, call, status, calls: 0, retries: 0, milliseconds: 0, bytes: 0 };
    const count = getOrAdd(this.counts, storage + call + status, () => zero);
    count.calls += calls;
    count.retries += retries;
    count.milliseconds += milliseconds;
    count.bytes += bytes;
  }

  all(): CallCount[] {
    return [...this.counts.values()].map((count) => ({ ...count }));
  }

  /** A remote store reports its own attempts. This counts the disk's listings and reads, and lets `signal` end them. */
  watch(storage: Storage, signal: AbortSignal): Storage {
    return {
      resolveRoot: (root) => storage.resolveRoot(root),
      close: () => storage.close(),
      list: async (folder, options) => {
        signal.throwIfAborted();
        if (hasScheme(folder)) return storage.list(folder, options);
        const listing = await this.timed(
          "LIST",
          () => storage.list(folder, options),
          () => 0,
        );
        return { ...listing, files: listing.files.map((file) => this.watchFile(file)) };
      },
    };
  }

  watchFile(file: StoredFile): StoredFile {
    return {
      name: file.name,
      location: file.location,
      stat: () => file.stat(),
      read: (onChunk) =>
        this.timed(
          "GET",
          () => file.read(onChunk),
          (stat) => stat.size,
        ),
    };
  }

  private async timed<Result>(
    call: CallCount["call"],
    work: () => Promise<Result>,
    bytesOf: (result: Result) => number,
  ): Promise<Result> {
    const start = performance.now();
    const count = (status: string, bytes: number): void =>
      this.add({ storage: "disk", call, status, calls: 1, retries: 0, milliseconds: performance.now() - start, bytes });
    try {
      const result = await work();
      count("ok", bytesOf(result));
      return result;
    } catch (error) {
      // Any other error is the reader's, about the content.
      count(error instanceof DeltaLineageError ? error.code : "ok", 0);
      throw error;
    }
  }
}
