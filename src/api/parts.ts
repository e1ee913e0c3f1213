import type { OpenPart, Paging, Part } from "../core/paging.js";
import { historyFrom } from "../questions/history/query.js";
import type { HistoryFilter, HistoryRow } from "../questions/history/types.js";
import { someTables } from "../questions/listings/query.js";
import type { TableFilter, TableRow } from "../questions/listings/types.js";
import { type Direction, someHops } from "../questions/trace/query.js";
import type { Hop, TraceOptions } from "../questions/trace/types.js";
import type { Read } from "../registry/snapshots/reader.js";

/** The facade's longest lists, for a server, which should build only the page that it was asked for. */
export interface Parts {
  tables(filter: TableFilter, paging: Paging): Promise<Part<TableRow>>;
  history(filter: HistoryFilter, paging: Paging): Promise<Part<HistoryRow>>;
  hops(
    subject: string,
    directions: readonly Direction[],
    options: TraceOptions,
    paging: Paging,
  ): Promise<OpenPart<Hop>>;
}

export function partsOf(read: Read): Parts {
  return {
    tables: (filter, paging) => read((reader) => someTables(reader, filter, paging)),
    history: (filter, { limit, offset }) => read((reader) => historyFrom(reader, { ...filter, limit }, offset)),
    hops: (subject, directions, options, paging) =>
      read((reader) => someHops(reader, subject, directions, options, paging)),
  };
}
