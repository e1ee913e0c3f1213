import { expect, test } from "vitest";
import { readerOf } from "../../src/api/registry.js";
import { LineageGraph } from "../../src/graph/graph.js";
import { findSubject } from "../../src/graph/lookup/subject.js";
import { add, field, info, struct } from "../support/lake.js";
import { crawledOnce } from "../support/shared-lake.js";

const crawled = crawledOnce((lake) => {
  lake.table("shop.db/trips").create(["km/h", field("fuel", struct(field("l/km")))]);
  lake.table("bare").commit(3, info(3), add("f3"));
});

async function subjectOf(text: string) {
  const { db, root } = await crawled();
  return readerOf({ file: db })(async (reader) =>
    findSubject(await LineageGraph.open(reader), text.replace("ROOT", root)),
  );
}

test.each([
  ["trips.km/h", "km/h"],
  ["trips.`km/h`", "km/h"],
  ["trips.fuel.l/km", "fuel.l/km"],
  ["ROOT/shop.db/trips.km/h", "km/h"],
  ["ROOT/shop.db/trips", null],
])("%s names the column %s", async (text, column) => {
  expect(await subjectOf(text)).toMatchObject({ name: expect.stringMatching(/trips$/), column });
});

test.each(["ROOT/shop.db/trips.old/part", "ROOT/bare.db/trips"])(
  "the path %s is not taken for a column",
  async (text) => {
    await expect(subjectOf(text)).rejects.toMatchObject({ code: "unknown-table" });
  },
);
