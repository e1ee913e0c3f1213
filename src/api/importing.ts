import type { RegistryAddress } from "../core/access.js";
import { findTable } from "../graph/lookup/find-table.js";
import type { FindTable } from "../sources/import-session.js";
import type { ImportOptions, ImportSource, ImportSummary } from "../sources/types.js";

export interface Importing {
  /** Takes lineage in from another tool. It is safe to repeat. Bad records are listed in the result, and the rest go in. */
  import(source: ImportSource, options?: ImportOptions): Promise<ImportSummary>;
}

export function importing(address: RegistryAddress): Importing {
  return {
    async import(source, options = {}) {
      const [{ runImport }, { readForCrawl }, { readSource }] = await Promise.all([
        import("../ingest/imports/run-import.js"),
        import("../ingest/crawl/crawl-state.js"),
        import("../sources/index.js"),
      ]);
      const find: FindTable = (name) => readForCrawl(address, (reader) => findTable(reader, name));
      return runImport(address, options, (session) => readSource(source, session, find));
    },
  };
}
