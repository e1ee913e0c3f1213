import { expect, test } from "vitest";
import { intervalMillis } from "../../src/core/duration.js";

test("an interval in Spark's spelling is the sum of its parts", () => {
  const texts = ["interval 1 week 2 days", "INTERVAL 1.5 HOURS", "1minute 250 milliseconds", "interval 0 seconds", "7"];
  expect(texts.map(intervalMillis)).toEqual([777_600_000, 5_400_000, 60_250, 0, null]);
});
