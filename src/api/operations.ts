import type { RegistryPlace } from "../model/access.js";
import type { CrawlOptions, CrawlSummary, RebuildSummary } from "../model/crawl.js";
import { writeRegistry } from "../registry/publish.js";
import type { Read } from "./lineage-questions.js";

/** Keeping a registry up to date. */
export interface Operations {
  /** Reads what is new under folders and `s3://` URLs. What cannot be read is counted in `errors`, and not thrown. */
  crawl(roots: string | readonly string[], options?: CrawlOptions): Promise<CrawlSummary>;
  /** Recomputes everything derived, without touching the lake. */
  rebuild(): Promise<RebuildSummary>;
}

export function operations(place: RegistryPlace, _read: Read): Operations {
  return {
    async crawl(roots, options = {}) {
      const { crawl } = await import("../ingest/crawl.js");
      return crawl(place, typeof roots === "string" ? [roots] : roots, options);
    },
    async rebuild() {
      const startedAt = Date.now();
      const { rebuild } = await import("../ingest/derive.js");
      return { ...(await writeRegistry(place, { create: false }, rebuild)), seconds: (Date.now() - startedAt) / 1000 };
    },
  };
}
