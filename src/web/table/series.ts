/** The scale and the words of a column's chart. */
import { describeRanges } from "../../core/ranges.js";
import { isoTime } from "../../core/time.js";
import { counted, grouped } from "../../core/words.js";
import type { ColumnSeries, SeriesPoint } from "../../questions/column-series/types.js";

type Kind = ColumnSeries["kind"];

/** From here on a double no longer holds every digit. */
const INEXACT = 1e15;
const LAST_DATE = 8.64e15;
/** A peak so far above the usual would flatten the rest on an even scale. */
const STEEP = 20;

export interface Scale {
  readonly min: number;
  readonly max: number;
  readonly isLogarithmic: boolean;
  /** From 0 at `min` to 1 at `max`. */
  readonly place: (value: number) => number;
}

export function scaleOf(points: readonly SeriesPoint[], kind: Kind): Scale | null {
  const highs = points.flatMap((point) => point.max ?? []).sort((a, b) => a - b);
  const max = highs.at(-1);
  if (max === undefined) return null;
  const min = Math.min(...points.flatMap((point) => point.min ?? []));
  const isLogarithmic = kind === "number" && min > 0 && max > STEEP * (highs[highs.length >> 1] ?? max);
  // Halved, since the distance between two doubles may not be one.
  const along = (value: number): number => (isLogarithmic ? Math.log(value) : value / 2);
  const length = along(max) - along(min);
  return { min, max, isLogarithmic, place: (value) => (length > 0 ? (along(value) - along(min)) / length : 0.5) };
}

export function valueText(value: number, kind: Kind): string {
  if (kind !== "number") {
    if (Math.abs(value) > LAST_DATE) return "beyond the calendar";
    const [date = "", clock = ""] = isoTime(value).split("T");
    return kind === "date" ? date : `${date} ${clock.replace(/(?:\.000)?Z/, "")} UTC`;
  }
  const rounded = Number(value.toPrecision(15));
  if (Math.abs(value) >= INEXACT) return `about ${rounded.toExponential()}`;
  return String(rounded).replace(/^-?\d+/, grouped);
}

/** The bottom and the top of the axis, rounded unless that would make them equal. */
export function axisTexts({ min, max }: Pick<Scale, "min" | "max">, kind: Kind): [string, string] {
  const short = (value: number): number => (Math.abs(value) < 1000 ? Number(value.toPrecision(4)) : Math.round(value));
  const [low, high] = short(min) === short(max) && min !== max ? [min, max] : [short(min), short(max)];
  return [valueText(low, kind), valueText(high, kind)];
}

/** What has become of a column that was asked for as `name`, as words to follow that name. */
export function sinceText({ column, is_dropped }: Pick<ColumnSeries, "column" | "is_dropped">, name: string): string {
  if (is_dropped) return " (since dropped)";
  return column.toLowerCase() === name.toLowerCase() ? "" : ` (now called ${column})`;
}

export function nullShare({ nulls, rows }: SeriesPoint): number | null {
  return nulls === null || !rows ? null : nulls / rows;
}

/** Never 0% for some, or 100% for not all. */
export function shareText(share: number): string {
  if (share > 0 && share < 0.001) return "under 0.1%";
  return share < 1 && share > 0.999 ? "over 99.9%" : `${Number((share * 100).toFixed(1))}%`;
}

export function versionsText({ from, to }: SeriesPoint): string {
  return describeRanges([[from, to]]);
}

/** `known` is of the loads that have figures, and `lacking` counts the others. */
function figureText({ from, to, unseen, absent, loads }: SeriesPoint, known: string | null, lacking: number): string {
  if (known !== null)
    return lacking + unseen > 0 ? `${known}; unknown in ${counted(lacking + unseen, "version")}` : known;
  if (lacking > 0) return "unknown: no statistics";
  if (unseen > 0)
    return `unknown: ${from === to ? "its commit was" : `${counted(unseen, "commit")} of these ${unseen === 1 ? "was" : "were"}`} not read`;
  if (loads > 0) return "only nulls";
  return absent === to - from + 1 ? "no such column then" : "no rows added";
}

export function rangeText(point: SeriesPoint, kind: Kind): string {
  const { min, max } = point;
  const ends =
    min === null || max === null ? [] : (min === max ? [min] : [min, max]).map((end) => valueText(end, kind));
  return figureText(point, ends.join(" to ") || null, point.without_range);
}

export function nullsText(point: SeriesPoint): string {
  const { nulls, rows } = point;
  const share = nullShare(point);
  const known = share === null ? null : `${grouped(nulls ?? 0)} of ${counted(rows ?? 0, "row")} (${shareText(share)})`;
  return figureText(point, known, point.without_nulls);
}

export function pointText(point: SeriesPoint, kind: Kind): string {
  const range = kind === "other" ? "" : `range ${rangeText(point, kind)}, `;
  return `${versionsText(point)}: ${range}nulls ${nullsText(point)}`;
}
