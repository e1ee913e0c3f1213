const NARROWEST = 2;
const WIDENING = 0.125;

/** Limits the requests in flight. The limit halves when the server asks for less, and grows back with each success. */
export class Throttle {
  private width: number;
  private active = 0;
  private readonly waiting: (() => void)[] = [];
  /** Goes up with each halving. */
  private round = 0;

  constructor(private readonly widest: number) {
    this.width = widest;
  }

  /** Waits for a place, and returns what `leave` needs. */
  async enter(): Promise<number> {
    if (this.active + 1 <= this.width) this.active++;
    else await new Promise<void>((resolve) => this.waiting.push(resolve));
    return this.round;
  }

  leave(round: number, outcome: "done" | "throttled" | "failed"): void {
    if (outcome === "done") this.width = Math.min(this.widest, this.width + WIDENING);
    // Requests that were sent before the last halving say nothing about the new limit.
    if (outcome === "throttled" && round === this.round) {
      this.width = Math.min(this.widest, Math.max(NARROWEST, this.width / 2));
      this.round++;
    }
    for (this.active--; this.active + 1 <= this.width && this.waiting.length > 0; this.active++)
      this.waiting.shift()?.();
  }
}
