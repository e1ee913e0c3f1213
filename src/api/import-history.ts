import type { RegistryAddress } from "../core/access.js";
import { findTable } from "../graph/lookup/find-table.js";
import { readForCrawl } from "../ingest/crawl/crawl-state.js";
import { importHistory } from "../sources/history/import.js";
import type { HistorySource } from "../sources/history/options.js";
import type { ImportSession } from "../sources/import-session.js";

/** The table is named as in a question, which the ingest layer cannot ask. */
export async function importHistoryOf(
  address: RegistryAddress,
  source: HistorySource,
  session: ImportSession,
): Promise<void> {
  await importHistory(source, await readForCrawl(address, (reader) => findTable(reader, source.table)), session);
}
