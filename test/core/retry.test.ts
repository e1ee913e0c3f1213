import { expect, test, vi } from "vitest";
import { type Backoff, backoffMillis, retryAfterMillis } from "../../src/core/retry.js";

const pauses = (backoff: Backoff) => [1, 2, 3, 4].map((failures) => backoffMillis(backoff, failures));

test("a pause grows to its limit, and then takes the jitter", () => {
  const random = vi.spyOn(Math, "random").mockReturnValue(0.5);
  expect(pauses({ firstMs: 100, growth: 3 })).toEqual([100, 300, 900, 2700]);
  expect(pauses({ firstMs: 100, growth: "linear" })).toEqual([100, 200, 300, 400]);
  expect(pauses({ firstMs: 100, longestMs: 500, jitter: [1, 2] })).toEqual([150, 300, 600, 750]);
  random.mockRestore();
});

test("Retry-After is seconds or a date", () => {
  const headers = ["2", "0.5", "Wed, 21 Oct 2015 07:28:00 GMT", "soon", null];
  expect(headers.map(retryAfterMillis)).toEqual([2000, 500, 0, null, null]);
  expect(retryAfterMillis(new Date(Date.now() + 60_000).toUTCString())).toBeGreaterThan(50_000);
});
