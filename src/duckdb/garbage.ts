import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

const HUGE_TEXT = 16 << 20;

/** Each step on a huge text leaves a copy behind. V8 would let a gigabyte of those pile up, beside what DuckDB needs next. */
export function collectAfter(characters: number): void {
  if (characters < HUGE_TEXT) return;
  setFlagsFromString("--expose-gc");
  (runInNewContext("gc") as () => void)();
}
