/** The time that suspects are sought in. It ends where the symptom is seen, and the address holds its start as a time. */
import { DAY, isoTime, parseTime } from "../../core/time.js";

const DEFAULT_DAYS = 7;
const LENGTHS = [
  [1, "The day before"],
  [DEFAULT_DAYS, "The week before"],
  [30, "The 30 days before"],
  [90, "The 90 days before"],
] as const;

export interface Period {
  /** Null where it is left to the server. */
  readonly since: string | null;
  /** Why the start that was given is not used. */
  readonly fault: string | null;
  readonly choices: readonly (readonly [since: string, title: string])[];
}

/** `end` is the time of the version that shows the symptom, or of the newest. */
export function periodOf(given: string | null, end: string | null): Period {
  const last = end === null ? null : Date.parse(end);
  const before = (days: number): string | null => (last === null ? null : isoTime(Math.max(0, last - days * DAY)));
  const time = given === null ? null : parseTime(given);
  const fault =
    given !== null && time === null
      ? `"${given}" is not a date or time, so the week before is shown.`
      : time !== null && last !== null && time > last
        ? "The period would begin after that version was written, so the week before is shown."
        : null;
  const since = time === null || fault ? before(DEFAULT_DAYS) : isoTime(time);
  const usual = new Map([
    ...LENGTHS.flatMap(([days, title]) => (last === null ? [] : [[before(days) ?? "", title] as const])),
    [isoTime(0), "All of its history"],
  ]);
  const own = since === null ? "The week before" : `Since ${since.slice(0, 16).replace("T", " ")} UTC`;
  return { since, fault, choices: usual.has(since ?? "") ? [...usual] : [[since ?? "", own], ...usual] };
}
