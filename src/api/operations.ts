import type { ChangeSettings } from "../changes/types.js";
import { withUpkeep } from "../changes/upkeep.js";
import type { RegistryAddress } from "../core/access.js";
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

export function operations(address: RegistryAddress, read: Read, settings: ChangeSettings): Operations {
  return {
    async crawl(roots, options = {}) {
      const { crawl } = await import("../ingest/crawl/crawl.js");
      return withUpkeep(address, settings, options, (hooked) => crawl(hooked, [roots].flat(), options));
    },
    async crawlTables(tables, options = {}) {
      const [{ crawlTables }, { readForCrawl }, { findTable }] = await Promise.all([
        import("../ingest/crawl/crawl.js"),
        import("../ingest/crawl/crawl-state.js"),
        import("../graph/lookup/find-table.js"),
      ]);
      const found = await readForCrawl(address, async (reader) => {
        const locations: string[] = [];
        for (const table of [tables].flat()) locations.push((await findTable(reader, table)).location);
        return locations;
      });
      return withUpkeep(address, settings, options, (hooked) => crawlTables(hooked, found, options));
    },
    async watch(roots, options) {
      const { watch } = await import("../ingest/crawl/watch.js");
      return withUpkeep(address, settings, options, (hooked, published) =>
        watch(hooked, [roots].flat(), {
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
      (await import("../decisions/acknowledgements.js")).acknowledge(address, problems, note),
    unacknowledge: async (problems) =>
      (await import("../decisions/acknowledgements.js")).unacknowledge(address, problems),
    async rebuild() {
      const startedAt = Date.now();
      const [{ rebuild }, { writeRegistry }] = await Promise.all([
        import("../ingest/derive/derive.js"),
        import("../registry/publish/publish.js"),
      ]);
      return {
        ...(await writeRegistry(address, { create: false }, rebuild)),
        seconds: (Date.now() - startedAt) / 1000,
      };
    },
  };
}
