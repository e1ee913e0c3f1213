import type { Intake } from "../ingest/imports/intake.js";
import { importHistory } from "../ingest/imports/sources/history.js";
import type { RegistryPlace } from "../model/access.js";
import type { HistorySource } from "../model/sources/history.js";

export function importHistoryOf(_place: RegistryPlace, source: HistorySource, intake: Intake): Promise<void> {
  return importHistory(source, intake);
}
