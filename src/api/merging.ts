import type { RegistryPlace } from "../model/access.js";
import type { MergeOptions, MergeSummary } from "../model/merge.js";

export interface Merging {
  /** Adds what other registries hold, such as the shards of a crawl. They are files or `s3://` URLs, and stay unchanged. */
  merge(files: string | readonly string[], options?: MergeOptions): Promise<MergeSummary>;
}

export function merging(place: RegistryPlace): Merging {
  return {
    async merge(files, options = {}) {
      const { merge } = await import("../ingest/merge/merge.js");
      return merge(place, typeof files === "string" ? [files] : files, options);
    },
  };
}
