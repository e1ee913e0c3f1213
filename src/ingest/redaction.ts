import type { Database } from "../duckdb/database.js";
import type { Action } from "../model/action.js";

/** A registry's redaction, as plain data that a worker thread can be given. */
export type Redaction = Readonly<Record<string, string>>;

/** Takes the data values out of what a crawl read, before any of it is written anywhere. */
export interface Redactor {
  action(action: Action): Action;
  commitInfo(text: string): string;
  /** One source's offset in a streaming checkpoint. */
  offset(text: string): string;
}

/** The redaction that a crawl must apply. `reader` is null where there is no registry yet. */
export async function loadRedaction(
  _reader: Pick<Database, "rows"> | null,
  _asked: boolean | undefined,
): Promise<Redaction | null> {
  return null;
}

/** Called in every publish of a crawl, before its rows go in. */
export async function saveRedaction(_database: Database, _redaction: Redaction | null): Promise<void> {}

export function redactorOf(_redaction: Redaction | null): Redactor {
  return { action: (action) => action, commitInfo: (text) => text, offset: (text) => text };
}
