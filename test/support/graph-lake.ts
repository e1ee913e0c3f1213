import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { add, info, metaData, remove, stamp, testLake } from "./lake.js";

export const HOSTILE = `<img src=x onerror=alert(1)>&"'`;
export const HOSTILE_SQL =
  "INSERT INTO gold SELECT id, sum(amount) AS total /* </pre><script>alert(1)</script> */ FROM clean WHERE status = 'paid' GROUP BY id";

export const REVERSING = "fees\u202egnp.exe";
export const FARES_CHAIN = ["fares", "city_revenue_by_day", "finance_summary_by_month", "figures_for_the_board"];

/** The stamp of a write of `fares`, whose SQL tells which one it is. */
export const faring = (version: number, read: number | null) =>
  stamp({ sql: `SELECT amount + ${version} AS amount FROM trips${read === null ? "" : ` VERSION AS OF ${read}`}` });

const reading = (...sources: (string | object)[]) => stamp({ sources });
const at = (table: string, version: number) => ({ table, version });

/**
 * old and raw feed clean, which feeds gold and opaque; ping and pong feed each other; hub has `readers` readers.
 * Apart from those, trips feeds tips and the FARES_CHAIN. Of fares' 12 writes, v0 is inferred, and the odd ones read trips v1.
 * Time is in hours: clean is written at 1, 3 and 5, and gold at 4 and 6.
 */
export async function graphLake(folder: string, readers: number) {
  const lake = testLake(folder);
  const orders = ["id", "amount", "status"];
  lake.table("old").create(orders, 0, reading());
  lake
    .table("raw")
    .create(orders, 0, reading("postgres.shop.orders"))
    .commit(1, info(2, reading("postgres.shop.orders")), add("f1"))
    .commit(2, info(4.5, reading("postgres.shop.orders")), add("f2"));
  const cleaning = (source: string, version: number) => ({
    ...stamp({
      job_id: "cleaning",
      user: HOSTILE,
      sql: `SELECT id, amount, status FROM ${source} VERSION AS OF ${version}`,
    }),
    operationParameters: { mode: "Overwrite" },
  });
  lake
    .table("clean")
    .create(orders, 1, cleaning("old", 0))
    .commit(1, info(3, cleaning("raw", 1)), remove("f0"), add("f1"))
    .commit(
      2,
      info(5, cleaning("raw", 2)),
      metaData(`id-${join(lake.root, "clean")}`, [...orders, "note"]),
      remove("f1"),
      add("f2"),
    );
  const summing = stamp({ job_id: "summing", sql: HOSTILE_SQL });
  lake.table("gold").create(["id", "total"], 4, summing).commit(1, info(6, summing), add("f1"));
  lake.table("opaque").create(["x"], 6, reading(at("clean", 2)));
  lake.table("beyond").create(["x"], 7, reading(at("opaque", 0)));
  lake.table("alone").create();
  lake
    .table("ping")
    .create(["id"], 0, reading())
    .commit(1, info(2, reading(at("pong", 0))), add("f1"));
  lake
    .table("pong")
    .create(["id"], 1, reading(at("ping", 0)))
    .commit(
      1,
      info(3, { ...reading(at("pong", 0), at("ping", 1)), operationParameters: { mode: "Overwrite" } }),
      remove("f0"),
      add("f1"),
    );
  lake.table(HOSTILE).create([HOSTILE], 4, reading(at("pong", 1)));
  const columns = Array.from({ length: 500 }, (_, n) => `measure_${n}`);
  lake.table("wide").create(columns, 1, stamp({ sql: "SELECT amount AS measure_499 FROM old" }));
  lake.table("hub").create(["id"], 0, reading()).commit(1, info(2, reading()), add("f1"));
  for (let n = 0; n < readers; n++)
    lake.table(`reader_${String(n).padStart(4, "0")}`).create(["id"], n % 2 === 0 ? 1 : 3, reading(at("hub", n % 2)));
  const overwrite = { operationParameters: { mode: "Overwrite" } };
  const trips = lake.table("trips").create(["id", "amount", "city"], 0, reading());
  for (const n of [1, 2]) trips.commit(n, info(n, { ...reading(), ...overwrite }), remove(`f${n - 1}`), add(`f${n}`));
  const fares = lake.table("fares").create(["amount"], 0.5, faring(0, null));
  for (let n = 1; n < 12; n++) fares.commit(n, info(2 + n / 10, faring(n, n % 2 === 1 ? 1 : 2)), add(`f${n}`));
  for (const [n, name] of FARES_CHAIN.slice(1).entries())
    lake.table(name).create(["amount"], 4 + n, stamp({ sql: `SELECT amount FROM ${FARES_CHAIN[n]}` }));
  lake.table("rates").create(["id"], 0, reading());
  lake.table("tips").create(["tip"], 3, reading(at("trips", 2), at("rates", 0)));
  const reversed = { job_id: REVERSING, run_id: REVERSING, user: REVERSING };
  lake
    .table(REVERSING)
    .create([REVERSING], 1, stamp({ ...reversed, sql: `SELECT id + 1 AS \`${REVERSING}\` FROM rates` }));
  lake.table("remade").create(["id"], 1, reading(at("old", 0)));
  await lake.crawl();
  lake
    .table("remade")
    .drop()
    .create(["id"], 8, reading(at("old", 0)), "second");
  await lake.registry.crawl(join(lake.root, "remade"));

  const definitions = join(folder, "definitions.yaml");
  writeFileSync(definitions, "reports:\n  - name: Sales\n    owner: finance\n    sources: [gold]\n");
  await lake.registry.import({ kind: "definitions", paths: [definitions] });
  // The script comes to read trips only after tips was written, so it gives that commit no columns.
  const script = join(folder, "tips.sql");
  for (const source of ["tip_rules", "trips"]) {
    writeFileSync(script, `INSERT INTO tips SELECT amount / 10 AS tip FROM ${source}`);
    await lake.registry.import({ kind: "sql", paths: [script] });
  }
  await lake.registry.addTags("clean.amount", ["money"]);
  return lake;
}
