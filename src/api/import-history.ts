import type { RegistryPlace } from "../core/access.js";
import { findTable } from "../graph/lookup/find-table.js";
import { readForCrawl } from "../ingest/crawl/crawl-state.js";
import { importHistory } from "../sources/history/import.js";
import type { HistorySource } from "../sources/history/options.js";
import type { Intake } from "../sources/import-session.js";

/** The table is named as in a question, which the ingest layer cannot ask. */
export async function importHistoryOf(place: RegistryPlace, source: HistorySource, intake: Intake): Promise<void> {
  await importHistory(source, await readForCrawl(place, (reader) => findTable(reader, source.table)), intake);
}
