import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type ChangeDraft, type ChangeSettings, openRegistry } from "../../src/index.js";
import { jsonServer, type Reply } from "./json-server.js";
import { add, field, info, lines, metaData, protocol, stamp, testLake } from "./lake.js";

export const DROP_CODE = { change: "drop-column", column: "code", description: "Unused", as: "requester" } as const;

/** A commit made at this moment. */
export const now = (extra = {}) => info(0, { timestamp: Date.now(), ...extra });

const IDS = { id: 1, code: 2, total: 3 };

/** The schema of orders, with column mapping. `["sum", "total"]` is total under a new name. */
export function ordersWith(...columns: (string | [name: string, was: string, type?: string])[]) {
  const fields = columns.map((column) => {
    const [name, was = name, type = "string"] = [column].flat();
    return field(name, type, {
      "delta.columnMapping.id": IDS[was] ?? 9,
      "delta.columnMapping.physicalName": `col-${was}`,
    });
  });
  return metaData("orders", fields, { configuration: { "delta.columnMapping.mode": "name" } });
}

/** `by_code` reads orders.code, and `totals` reads orders.total. Nothing is crawled yet. */
export function changeLake(settings: ChangeSettings = {}) {
  const lake = testLake();
  const orders = lake.table("orders").commit(0, info(0), protocol(), ordersWith("id", "code", "total"), add("f0"));
  const reader = (name: string, column: string) =>
    lake.table(name).create([column], 1, stamp({ sql: `SELECT ${column} FROM orders`, jobId: `load_${name}` }));
  const notices: string[] = [];
  const open = (changes: ChangeSettings) => openRegistry(lake.db, { changes, onNotice: (text) => notices.push(text) });
  const registry = open(settings);
  const analyzed = async (draft: Partial<ChangeDraft> = {}, table = "orders") => {
    const { id } = await registry.createChange(table, { ...DROP_CODE, ...draft });
    return (await registry.analyzeChange(id)).id;
  };
  const runs = join(lake.folder, "runs.txt");
  return {
    ...lake,
    orders,
    byCode: reader("by_code", "code"),
    totals: reader("totals", "total"),
    reader,
    open,
    registry,
    notices,
    crawl: () => registry.crawl(lake.root),
    analyzed,
    approved: async (...args: Parameters<typeof analyzed>) =>
      (await registry.approveChange(await analyzed(...args), { as: "approver" })).id,
    state: async (id: string) => (await registry.change(id)).state,
    dropCode: (version = 1, extra = {}) =>
      orders.commit(version, now({ operation: "DROP COLUMNS", ...extra }), ordersWith("id", "total")),
    /** A program that notes its stdin, and then runs `script`, in which drop() drops orders.code. */
    executor(script: string) {
      const commit = lines([
        info(2, { operation: "DROP COLUMNS", userName: "engine_user" }),
        ordersWith("id", "total"),
      ]);
      const start = `const fs = require("fs"); fs.appendFileSync(${JSON.stringify(runs)}, fs.readFileSync(0));
        const drop = (text = ${JSON.stringify(commit)}) => fs.writeFileSync(${JSON.stringify(orders.path(1))}, text);`;
      return [process.execPath, "-e", start + script];
    },
    /** The DDL of each run of an executor. */
    runs: () => (existsSync(runs) ? readFileSync(runs, "utf8").split("\n").slice(0, -1) : []),
    /** The flags that give the command this registry and configuration. */
    flags(configuration: object = {}) {
      const file = join(lake.folder, "delta-lineage.yaml");
      writeFileSync(file, JSON.stringify({ db: lake.db, ...configuration }));
      return ["--config", file];
    },
  };
}

/** `taken` has the messages that it answered with success. */
export async function webhookReceiver(answer: () => Reply = () => ({})) {
  const taken: any[] = [];
  const url = await jsonServer((request, body) => {
    const reply = answer();
    if ((reply.status ?? 200) < 300) taken.push({ path: request.url, ...JSON.parse(body) });
    return reply;
  });
  return { url, taken };
}
