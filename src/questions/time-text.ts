import { DAY, isoTime } from "../core/time.js";

const MINUTE = 60_000;
const MOST_DAYS = 10_000;

// Each part of the text is worked out once: the date, the minute of the day, and the millisecond of the minute.
const days = new Map<number, string>();
const minutes: (string | undefined)[] = [];
const millis: (string | undefined)[] = [];
minutes.length = DAY / MINUTE;
millis.length = MINUTE;

/** As isoTime, which would take a fifth of the time of a long answer. */
export function timeText(time: number): string {
  const day = Math.floor(time / DAY);
  const minute = Math.floor((time - day * DAY) / MINUTE);
  const rest = time - day * DAY - minute * MINUTE;
  let date = days.get(day);
  if (date === undefined) {
    if (days.size >= MOST_DAYS) days.clear();
    days.set(day, (date = isoTime(time).slice(0, -13)));
  }
  return date + (minutes[minute] ??= isoTime(time).slice(-13, -7)) + (millis[rest] ??= isoTime(time).slice(-7));
}
