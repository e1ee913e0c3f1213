import { setImmediate } from "node:timers/promises";
import type { Reader } from "../registry/read.js";

const TURN_MS = 4;
const STEPS_BETWEEN_LOOKS = 16;

/** Lets other questions run during a long loop, and ends it with its question: `if (pace.isDue()) await pace.pause()`. */
export class Pace {
  private steps = 0;
  private due = performance.now() + TURN_MS;

  constructor(private readonly reader: Reader) {}

  isDue(): boolean {
    return ++this.steps % STEPS_BETWEEN_LOOKS === 0 && performance.now() > this.due;
  }

  async pause(): Promise<void> {
    await setImmediate();
    this.reader.signal?.throwIfAborted();
    this.due = performance.now() + TURN_MS;
  }
}
