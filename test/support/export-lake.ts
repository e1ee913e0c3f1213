import type { Registry } from "../../src/index.js";
import { add, info, metaData, protocol, stamp, type testLake } from "./lake.js";

/** Each means something to a path, a URL, or one of the exported languages. */
export const AWKWARD_NAMES = [
  `it's "quoted"; DROP`,
  "a/b=c %20 100% + #?:*",
  "back\\slash \\N \\u0022 \\",
  "<b>x</b> & &amp; ]]> #35;",
  "line\nbreak\ttab\u001b[31m",
  "`**[x](y)**` {z} | _u_ $$a$$",
  "fa:fa-car %%{init}%% direction TB",
  "größe 表 🙂",
  `${"長".repeat(120)}.`,
  "..",
];

type Lake = ReturnType<typeof testLake>;

/** Each table reads the one before it, and the first reads a table outside the lake. */
export function chainOf(lake: Lake, names: readonly string[]) {
  const read = (index: number) =>
    stamp({
      jobId: `job ${names[index]}`,
      sources: [index === 0 ? { table: "pg.shop.orders" } : { path: `${lake.root}/t${index - 1}`, version: 0 }],
    });
  const tables = names.map((name, index) =>
    lake
      .table(`t${index}`)
      .commit(0, info(index, read(index)), protocol(), metaData(`id${index}`, ["id"], { name }), add("f0")),
  );
  return {
    append: (index: number, version: number) =>
      tables[index].commit(version, info(100 + version, read(index)), add(`f${version}`)),
  };
}

/** The view's rows as the tests' Python scripts print an exported table's. */
export async function viewRows(registry: Registry) {
  const { rows } = await registry.sql(
    `SELECT * REPLACE (epoch_ms(run_timestamp) AS run_timestamp, epoch_ms(created_at) AS created_at)
     FROM data_lineage ORDER BY lineage_id`,
  );
  return rows;
}
