/** What flags take. Each reader's message is the fix. */
import { InvalidArgumentError, Option } from "commander";
import { secondsIn, WRITE_A_DURATION } from "../core/duration.js";
import { DEFAULT_DEPTH } from "../questions/trace/types.js";

export function wholeNumber(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError("Give a whole number.");
  return Number(text);
}

export function seconds(text: string): number {
  const value = secondsIn(text);
  if (value === null) throw new InvalidArgumentError(WRITE_A_DURATION);
  return value;
}

export function positiveSeconds(text: string): number {
  const value = seconds(text);
  if (value === 0) throw new InvalidArgumentError("Give a length of time above zero, such as 30s.");
  return value;
}

export function depth(text: string): number | "all" {
  if (text === "all") return text;
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError("Give a whole number, or all.");
  return wholeNumber(text);
}

export function repeatable(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}

export function commaList(text: string, earlier: readonly string[] = []): string[] {
  return [...earlier, ...text.split(",").map((name) => name.trim())];
}

// No argument of a process can hold this character.
const NO_LIMIT = "\0";

/** In seconds. With no value it is Infinity. */
export function waitOption(): Option {
  return new Option(
    "--wait [duration]",
    "wait for another crawl or merge to end, for at most this long if given, such as 10m",
  )
    .preset(NO_LIMIT)
    .argParser((text) => (text === NO_LIMIT ? Number.POSITIVE_INFINITY : seconds(text)));
}

export function logFormatOption(): Option {
  return new Option("--log-format <format>", "how to write to stderr (default: text)").choices(["text", "json"]);
}

export function dateOrderOption(): Option {
  const description = "how to read 01/02/2024, if the file's other dates do not settle it";
  return new Option("--date-order <order>", description).choices(["dmy", "mdy"]);
}

export const TIME_ZONE = [
  "--time-zone <zone>",
  "the zone of times that state none, such as Europe/Berlin (default: UTC)",
] as const;

export const TABLE = "a name, location or table id";
export const SUBJECT = "TABLE, TABLE@v2, TABLE.column, or a view, report or other object";
export const TIME = "2024-01-31, 2024-01-31T14:00Z, or an age such as 7d";
export const VERSION = ["[version]", "v2, 2 or latest (default: latest)"] as const;
export const VERSION_AT = [
  "--at <time>",
  "the version that was the newest at this time (UTC unless it has a zone)",
] as const;
export const GRAPH_AT = ["--at <time>", "the graph as it stood at this time (UTC unless it has a zone)"] as const;
export const COLUMN = ["--column <name>", "the column, if TABLE.column would be ambiguous"] as const;
export const DEPTH = ["--depth <n>", `how many steps to follow, or all (default: ${DEFAULT_DEPTH})`, depth] as const;
export const DIRECT_ONLY = [
  "--direct-only",
  "follow a column only where its value flows, not where it is only a condition, as in a filter or join",
] as const;
export const REQUIRE_EXISTING = ["--require-existing", "fail if there is no registry yet"] as const;

export const VARIABLE = [
  "--var <name=value>",
  "the value of a widget, a parameter in a name, ${name} or {{ name }} (repeatable)",
  (text: string, earlier: Record<string, string> = {}): Record<string, string> => {
    const at = text.indexOf("=");
    if (at < 1) throw new InvalidArgumentError("Give NAME=VALUE.");
    return { ...earlier, [text.slice(0, at)]: text.slice(at + 1) };
  },
] as const;
