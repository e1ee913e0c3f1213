import type { ChangeSettings } from "../changes/types.js";
import { withUpkeep } from "../changes/upkeep.js";
import type { RegistryAddress } from "../core/access.js";
import type { MergeOptions, MergeSummary } from "../ingest/merge/types.js";

export interface Merging {
  /** Adds what other registries hold, such as the shards of a crawl. They are files or `s3://` URLs, and stay unchanged. */
  merge(files: string | readonly string[], options?: MergeOptions): Promise<MergeSummary>;
}

export function merging(address: RegistryAddress, settings: ChangeSettings): Merging {
  return {
    async merge(files, options = {}) {
      const { merge } = await import("../ingest/merge/merge.js");
      return withUpkeep(address, settings, options, (hooked) => merge(hooked, [files].flat(), options));
    },
  };
}
