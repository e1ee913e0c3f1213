import type { ChangeSettings } from "../changes/types.js";
import { withUpkeep } from "../changes/upkeep.js";
import type { RegistryPlace } from "../core/access.js";
import type { ProblemRow } from "../core/answers.js";
import type { CrawlOptions, CrawlSummary, RebuildSummary, WatchOptions } from "../ingest/crawl/types.js";
import type { ProblemChoice, Status, StatusOptions } from "../questions/status/types.js";
import type { Read } from "../registry/snapshots/reader.js";

/** Keeping a registry up to date. */
export interface Operations {
  /** Reads what is new under folders and `s3://` URLs. What cannot be read is counted in `errors`, and not thrown. */
  crawl(roots: string | readonly string[], options?: CrawlOptions): Promise<CrawlSummary>;
  /** Reads what is new in tables that the registry knows, by name or location. */
  crawlTables(tables: string | readonly string[], options?: CrawlOptions): Promise<CrawlSummary>;
  /** Crawls until `options.signal` ends it, and publishes whenever there is news. */
  watch(roots: string | readonly string[], options: WatchOptions): Promise<CrawlSummary>;
  /** How fresh and how complete the registry is. */
  status(options?: StatusOptions): Promise<Status>;
  /** Keeps problems listed, but out of a crawl's `errors`. Returns them. */
  acknowledge(problems: ProblemChoice, note?: string): Promise<ProblemRow[]>;
  unacknowledge(problems: ProblemChoice): Promise<ProblemRow[]>;
  /** Recomputes everything derived, without touching the lake. */
  rebuild(): Promise<RebuildSummary>;
}

export function operations(place: RegistryPlace, read: Read, settings: ChangeSettings): Operations {
  return {
    async crawl(roots, options = {}) {
      const { crawl } = await import("../ingest/crawl/crawl.js");
      return withUpkeep(place, settings, options, (tended) => crawl(tended, [roots].flat(), options));
    },
    async crawlTables(tables, options = {}) {
      const [{ crawlTables }, { readForCrawl }, { findTable }] = await Promise.all([
        import("../ingest/crawl/crawl.js"),
        import("../ingest/crawl/crawl-state.js"),
        import("../graph/lookup/find-table.js"),
      ]);
      const found = await readForCrawl(place, async (reader) => {
        const locations: string[] = [];
        for (const table of [tables].flat()) locations.push((await findTable(reader, table)).location);
        return locations;
      });
      return withUpkeep(place, settings, options, (tended) => crawlTables(tended, found, options));
    },
    async watch(roots, options) {
      const { watch } = await import("../ingest/crawl/watch.js");
      return withUpkeep(place, settings, options, (tended, published) =>
        watch(tended, [roots].flat(), {
          ...options,
          async onPublish(summary) {
            await options.onPublish?.(summary);
            await published();
          },
        }),
      );
    },
    async status({ roots, maxAge } = {}) {
      const [{ status }, { canonicalLocation }] = await Promise.all([
        import("../questions/status/query.js"),
        import("../storage/local-path.js"),
      ]);
      return read((reader) => status(reader, { roots: roots?.map(canonicalLocation), maxAge }));
    },
    acknowledge: async (problems, note) =>
      (await import("../decisions/acknowledgements.js")).acknowledge(place, problems, note),
    unacknowledge: async (problems) =>
      (await import("../decisions/acknowledgements.js")).unacknowledge(place, problems),
    async rebuild() {
      const startedAt = Date.now();
      const [{ rebuild }, { writeRegistry }] = await Promise.all([
        import("../ingest/derive/derive.js"),
        import("../registry/publish/publish.js"),
      ]);
      return { ...(await writeRegistry(place, { create: false }, rebuild)), seconds: (Date.now() - startedAt) / 1000 };
    },
  };
}
