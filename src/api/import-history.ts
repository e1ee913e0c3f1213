import { readForCrawl } from "../ingest/crawl/crawl-state.js";
import type { Intake } from "../ingest/imports/intake.js";
import { importHistory } from "../ingest/imports/sources/history.js";
import type { RegistryPlace } from "../model/access.js";
import type { HistorySource } from "../model/sources/history.js";
import { findTable } from "../query/find-table.js";

/** The table is named as in a question, which the ingest layer cannot ask. */
export async function importHistoryOf(place: RegistryPlace, source: HistorySource, intake: Intake): Promise<void> {
  await importHistory(source, await readForCrawl(place, (reader) => findTable(reader, source.table)), intake);
}
