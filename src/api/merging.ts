import type { RegistryPlace } from "../model/access.js";
import type { ChangeSettings } from "../model/changes.js";
import type { MergeOptions, MergeSummary } from "../model/merge.js";
import { withUpkeep } from "./change-upkeep.js";

export interface Merging {
  /** Adds what other registries hold, such as the shards of a crawl. They are files or `s3://` URLs, and stay unchanged. */
  merge(files: string | readonly string[], options?: MergeOptions): Promise<MergeSummary>;
}

export function merging(place: RegistryPlace, settings: ChangeSettings): Merging {
  return {
    async merge(files, options = {}) {
      const { merge } = await import("../ingest/merge/merge.js");
      return withUpkeep(place, settings, options, (tended) => merge(tended, [files].flat(), options));
    },
  };
}
