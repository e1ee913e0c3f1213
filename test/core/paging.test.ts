import { expect, test } from "vitest";
import { placeAmong } from "../../src/core/paging.js";

const TWO = { limit: 2, offset: 0 };

test("turning reaches every page in both directions, even where rows share a name", () => {
  const names = "aaaaabc".split("");
  const offsets = [];
  let place = placeAmong(names, TWO);
  for (const way of ["next", "next", "next", "previous", "previous", "previous"] as const) {
    place = placeAmong(names, { ...TWO, start: place[way] ?? undefined });
    offsets.push(place.offset);
  }
  expect(offsets).toEqual([2, 4, 6, 4, 2, 0]);
});

test("a page keeps its first row when others come before it, and says when that row has gone", () => {
  expect(placeAmong("xabcd".split(""), { ...TWO, start: "c" })).toEqual({
    offset: 3,
    previous: "a",
    next: null,
    is_lost: false,
  });
  expect(placeAmong("abd".split(""), { ...TWO, start: "c" })).toMatchObject({ offset: 0, is_lost: true });
});

test.each([
  ["abcde", 4],
  ["abcd", 2],
  ["", 0],
])("an offset past the end of '%s' is that of the last page", (names, offset) => {
  expect(placeAmong(names.split(""), { limit: 2, offset: 40 }).offset).toBe(offset);
});
