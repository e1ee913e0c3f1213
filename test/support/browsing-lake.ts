import { add, field, info, metaData, protocol, remove, stamp, struct, testLake } from "./lake.js";

export const MARKUP = {
  table: "<img src=x onerror=alert(1)>",
  user: "<b>mallory</b>",
  sql: "SELECT '</pre><script>alert(2)</script>' AS id",
};

const mapped = (name: string, id: number, type: unknown = "string", metadata = {}) =>
  field(name, type, { "delta.columnMapping.id": id, "delta.columnMapping.physicalName": `col-${id}`, ...metadata });
const MAPPING = { configuration: { "delta.columnMapping.mode": "name" } };

/** A crawled lake with a long history, a gap, a rename, nested fields, labels, an outside source and markup. */
export async function browsingLake(folder: string) {
  const lake = testLake(folder);
  const shipping = mapped("shipping", 3, struct(mapped("city", 4), mapped("zip", 5)));
  const id = mapped("order_id", 1, "long", { comment: "One for each order." });
  const day = mapped("day", 6, "date");
  const schema = (...columns: object[]) => metaData("orders", columns, { ...MAPPING, partitionColumns: ["day"] });
  lake
    .table("orders")
    .commit(0, info(0), protocol(), schema(id, mapped("price", 2), shipping, day, mapped("fax", 7)), add("f0"))
    .appends(1, 59, stamp({ user: "alice@example.com", job_id: "load_orders", sources: ["billing.invoices"] }))
    .commit(
      60,
      info(60, { operation: "RENAME COLUMN", userName: "bob" }),
      schema(id, mapped("amount", 2), shipping, day),
    )
    .commit(
      61,
      info(61, {
        operation: "DELETE",
        userName: "bob",
        operationMetrics: { numDeletedRows: "10" },
        ...stamp({ user: "overruled" }),
      }),
      remove("f1"),
    );
  const sql = "INSERT INTO raw_orders SELECT order_id FROM orders";
  lake
    .table("raw_orders")
    .create(["order_id"])
    .commit(1, info(70, stamp({ user: "carol", sql, sources: [{ table: "orders", version: 5 }] })), add("f1"));
  for (const name of ["orders_archive", "reorders", "100%_done", "axb"]) lake.table(name).create(["order_id"]);
  lake.table(MARKUP.table).create(["id"], 80, stamp({ user: MARKUP.user, sql: MARKUP.sql }));
  const gappy = lake.table("cold/gappy").create();
  await lake.crawl();
  await gappy.checkpoint(4, protocol(), metaData(`id-${gappy.location}`, ["id", "late"]), add("f0"));
  gappy.appends(5, 6).cleanUp(4);
  await lake.crawl();
  await lake.registry.addAlias("shop.purchases", "orders");
  await lake.registry.addTags("orders.amount", ["money"]);
  await lake.registry.setOwner("orders", "shop-team");
  return lake;
}
