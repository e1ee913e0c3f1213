/** A lake with a bad load, later good writes, and tables whose history is not all known. */
import { add, field, info, metaData, protocol, remove, stamp, type testLake } from "./lake.js";

export const MARKUP = "<img src=x onerror=alert(1)>";
export const REVERSED = "payouts_with_a_name_that_is_long_enough_to_wrap_\u202egnp.exe";

export function addWithStats(path: string, min: object, max: object, nullCount: object, rows = 100) {
  return add(path, null, { stats: JSON.stringify({ numRecords: rows, minValues: min, maxValues: max, nullCount }) });
}

/** `pay` has no statistics in v2, amounts in cents in v12, a delete in v13, and many null emails in v14. */
export function writeIncidentLake(lake: ReturnType<typeof testLake>) {
  const columns = [field("amount", "double"), "email"];
  const [pay, out] = [lake.table("pay"), lake.table(REVERSED)];
  for (let day = 0; day <= 15; day++) {
    const scale = day === 12 ? 100 : 1;
    const nulls = { amount: 0, email: day === 14 ? 80 : 1 };
    const load = addWithStats(`f${day}`, { amount: 5 * scale }, { amount: (200 + day) * scale }, nulls);
    const created = (name: string) => (day === 0 ? [protocol(), metaData(name, columns)] : []);
    const loading = info(day * 24, stamp({ user: "ingest", job: "load", sources: ["billing.charges"] }));
    if (day === 13) {
      const erasing = {
        operation: "DELETE",
        operationParameters: { predicate: '["hash(email) = 7"]' },
        userName: "dpo",
      };
      pay.commit(day, info(day * 24, erasing), remove("f3"));
    } else pay.commit(day, loading, ...created("pay"), day === 2 ? add("f2", null) : load);
    const copying = stamp({ user: "ev\u202eil", job: "copy", sources: [{ table: "pay", version: day }] });
    out.commit(day, info(day * 24 + 1, copying), ...created("out"), load);
  }

  const raw = lake.table("raw").create(["id"]).appends(2, 3);
  raw.commit(1, info(1), metaData(`id-${raw.location}`, ["id", "late"]), add("f1", 5000, { tags: { USER: "tess" } }));
  const reading = stamp({ job: MARKUP, sources: [{ table: "raw", version: 1 }] });
  lake.table(MARKUP).create(["id"]).commit(1, info(1.5, reading), add("f1"));

  lake.table("torn").create().appends(1, 2).file("00000000000000000003.json", '{"commitInfo": {');
  lake.table("late").commit(5, info(5), protocol(), metaData("late"), add("f5")).appends(6, 7);
  const vector = {
    storageType: "u",
    pathOrInlineDv: "ab^-aqEH.-t@S}K{vb[*k^",
    offset: 1,
    sizeInBytes: 9,
    cardinality: 3,
  };
  lake
    .table("edited")
    .create()
    .appends(1, 1, { userName: "ann" })
    .commit(2, info(2), remove("f1"), add("f1", 10, { deletionVector: vector }));
  lake.table("gone").create();

  const mapped = (name: string, id: number) =>
    field(name, "long", { "delta.columnMapping.id": id, "delta.columnMapping.physicalName": `c${id}` });
  const mapping = { configuration: { "delta.columnMapping.mode": "name" } };
  const prices = addWithStats("f0", { c1: 1, c2: 100 }, { c1: 9, c2: 900 }, { c1: 0, c2: 0 });
  lake
    .table("swapped")
    .commit(0, info(0), protocol(), metaData("s", [mapped("price", 1), mapped("cents", 2)], mapping), prices)
    .commit(1, info(1), metaData("s", [mapped("price", 2)], mapping));
}
