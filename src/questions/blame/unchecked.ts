/** What the detectors could not check, so that an answer with no finding does not pass for a clean one. */
import { groupBy, unique } from "../../core/collections.js";
import { oneOf } from "../../core/words.js";
import { sameColumn, shownColumn } from "../../graph/model.js";
import type { ColumnHistory, UpstreamTable } from "./model.js";
import { FEWEST_LOADS } from "./ranges.js";
import { FEWEST_LOADS as FEWEST_ON_SCHEDULE, hasSchedule } from "./schedule.js";
import { bringsValues } from "./values.js";

const REASONS = {
  none: (where: string) =>
    `Values were not checked in ${where}: no statistics are on record for some or all of the loads. The writer keeps none, or the crawl did not. \`crawl --full\` fills in those of older commits.`,
  nulls: (where: string) =>
    `Values were not checked in ${where}, apart from nulls: no minimum and maximum are on record, as in a redacted registry.`,
  past: (where: string) =>
    `Values were not fully checked in ${where}: that takes ${FEWEST_LOADS} earlier loads with statistics.`,
  first: (where: string) =>
    `The first ${FEWEST_LOADS} loads of ${where} were not fully checked, because there were too few earlier loads to compare with.`,
  schedule: (where: string) =>
    `The timing of loads was not checked in ${where}: that takes ${FEWEST_ON_SCHEDULE} loads over a day or more.`,
};

export interface Unchecked {
  readonly table: string;
  /** Null where it holds for all the columns that matter. */
  readonly column: string | null;
  readonly why: keyof typeof REASONS;
}

type Table = Pick<UpstreamTable, "name" | "commits" | "since" | "columns" | "stats">;

export function uncheckedIn(table: Table): Unchecked[] {
  const isWritten = table.commits.some((commit) => commit.time >= table.since && bringsValues(commit));
  const timing: Unchecked[] =
    isWritten && !hasSchedule(table) ? [{ table: table.name, column: null, why: "schedule" }] : [];
  return [...uncheckedValues(table), ...timing];
}

/** Every table has first loads, so those get only a caveat. */
export function tablesWithUncheckedValues(unchecked: readonly Unchecked[]): string[] {
  return unique(unchecked.flatMap(({ table, why }) => (why === "first" || why === "schedule" ? [] : table)));
}

function uncheckedValues(table: Table): Unchecked[] {
  const loads = table.commits.filter((commit) => commit.time >= table.since && bringsValues(commit));
  // A load of no rows has no values.
  const asked = new Set(
    loads.flatMap((load) =>
      load.rows_added === 0 && load.effect !== "merge" && load.effect !== "update" ? [] : load.version,
    ),
  );
  if (asked.size === 0) return [];
  const listed = new Set<number>();
  for (const { stats } of table.stats) for (const { version } of stats) listed.add(version);
  if ([...asked].some((version) => !listed.has(version))) return [{ table: table.name, column: null, why: "none" }];
  const absent = [...table.columns].filter((name) => !table.stats.some((own) => !name || sameColumn(own.name, name)));
  const reasons = [
    ...table.stats.map((column) => ({ column: column.name, why: whyUnchecked(column, asked) })),
    ...absent.map((column) => ({ column, why: "none" as const })),
  ];
  return [...groupBy(reasons, ({ why }) => why)].flatMap(([why, columns]): Unchecked[] => {
    // A short past is the lesser gap.
    if (why === null || (isShort(why) && reasons.some((other) => other.why && !isShort(other.why)))) return [];
    if (columns.length === reasons.length || columns.length > 3) return [{ table: table.name, column: null, why }];
    return columns.map(({ column }) => ({ table: table.name, column, why }));
  });
}

const isShort = (why: Unchecked["why"]): boolean => why === "past" || why === "first";

function whyUnchecked({ kind, stats }: ColumnHistory, asked: ReadonlySet<number>): Unchecked["why"] | null {
  const own = stats.filter(({ version }) => asked.has(version));
  if (own.some(({ nulls, max }) => nulls === null && max === null)) return "none";
  if (kind !== "other" && own.some(({ max, nulls, rows }) => max === null && nulls !== rows)) return "nulls";
  const firstChecked = stats.filter(({ nulls, max }) => (nulls ?? max) !== null)[FEWEST_LOADS]?.version ?? Infinity;
  const early = own.filter(({ version }) => version < firstChecked);
  if (early.length === 0) return null;
  return early.length === own.length ? "past" : "first";
}

export function uncheckedCaveats(unchecked: readonly Unchecked[]): string[] {
  return [...groupBy(unchecked, ({ why }) => why)].map(([why, places]) => {
    const names = places.map(({ table, column }) => (column === null ? table : `${table}.${shownColumn(column)}`));
    return REASONS[why](oneOf(unique(names), 5, "and"));
  });
}
