/** Bounds the memory that posted events take between their arrival and their answer. */
import pLimit from "p-limit";

const MOST_BYTES = 64 << 20;
const INFLATING_AT_ONCE = 2;

/** One request's share. */
export interface Seat {
  /** Tells whether there is room for this much more. */
  take(bytes: number): boolean;
  /** What a body inflates to is known only afterwards, so few do so at once. */
  inTurn<Result>(work: () => Promise<Result>): Promise<Result>;
}

export class EventRoom {
  private bytes = 0;
  private readonly inTurn = pLimit(INFLATING_AT_ONCE);

  async seat<Result>(work: (seat: Seat) => Promise<Result>): Promise<Result> {
    let own = 0;
    const take = (bytes: number): boolean => {
      if (this.bytes + bytes > MOST_BYTES) return false;
      this.bytes += bytes;
      own += bytes;
      return true;
    };
    try {
      return await work({ take, inTurn: this.inTurn });
    } finally {
      this.bytes -= own;
    }
  }
}
