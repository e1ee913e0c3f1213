import fc from "fast-check";
import { expect, test } from "vitest";
import { add, hour, info, metaData, protocol, remove, type TestTable, testLake } from "../support/lake.js";

const VERSIONS = 24;
const step = fc.record({
  kind: fc.constantFrom("append", "overwrite", "overwrite", "overwrite", "merge", "statistics", "restore", "vectors"),
  takes: fc.oneof(fc.constant(-1), fc.nat(255)),
  rows: fc.constantFrom(2, 2, 2, 0, undefined),
  isAbsolute: fc.boolean(),
  removesAgain: fc.boolean(),
});

interface File {
  path: string;
  rows: number;
  hidden: number;
}

const vector = ({ hidden }: File) =>
  hidden ? { deletionVector: { storageType: "u", pathOrInlineDv: `v${hidden}`, cardinality: hidden } } : {};
const added = (file: File, extra = {}) => add(file.path, file.rows, { ...vector(file), ...extra });
const hasRows = (file: File) => file.rows > file.hidden;

/** Each version's actions and files, and what a replay of them shows. */
function history(table: TestTable, steps) {
  const files = [{ path: "f0", rows: 2, hidden: 0 }];
  const first = [info(0), protocol(), metaData(table.location), ...files.map((file) => added(file))];
  const versions = [{ actions: first as object[], files, effect: "append", empties: false }];
  for (const { kind, takes, rows, isAbsolute, removesAgain } of steps) {
    const version = versions.length;
    const before = versions[version - 1].files;
    const some = before.filter((_, at) => (takes >> (at % 8)) & 1);
    const fresh = rows === undefined ? [] : [{ path: `f${version}`, rows, hidden: 0 }];
    const kept = before.filter((file) => !some.includes(file));
    const after = {
      append: [...before, ...fresh],
      statistics: before,
      restore: versions[Math.abs(takes) % version].files,
      vectors: [...kept, ...some.map((file) => ({ ...file, hidden: Math.min(file.rows, file.hidden + 1) })), ...fresh],
    }[kind] ?? [...kept, ...fresh];
    const isIn = (list: File[]) => (file: File) => list.some((f) => f.path === file.path && f.hidden === file.hidden);
    const removed = before.filter((file) => !isIn(after)(file));
    const adds = after.filter((file) => !isIn(before)(file));
    const overwrites = kind === "overwrite" || kind === "vectors";
    const operation = { merge: "MERGE", restore: "RESTORE", statistics: "COMPUTE STATS" }[kind] ?? "WRITE";
    const actions = [
      info(version, { operation, operationParameters: overwrites ? { mode: "Overwrite" } : {} }),
      ...removed.map((file) => remove(isAbsolute ? `file:${table.location}/${file.path}` : file.path, vector(file))),
      ...(removesAgain && removed.length > 0 ? [remove("long-gone")] : []),
      ...adds.map((file) => added(file)),
      ...(kind === "statistics" ? some.map((file) => added(file, { dataChange: false })) : []),
    ];
    const survives = after.some((file) => hasRows(file) && !fresh.includes(file));
    // Beside a new vector, even one that hides every row, any added rows are taken to be perhaps older.
    const mayCarry = adds.some((file) => file.hidden > 0) && adds.some(hasRows);
    const effect = !overwrites ? "other" : survives || mayCarry ? "partial-overwrite" : "overwrite";
    versions.push({ actions, files: after, effect, empties: removed.length > 0 && !after.some(hasRows) });
  }
  return versions;
}

test("what an overwrite or a removal left is decided as a replay would, across crawls, gaps, prunings and rebuilds", {
  timeout: 300_000,
}, async () => {
  const lake = testLake();
  const numRuns = Number(process.env["PROPERTY_RUNS"] ?? 8) * 3;
  const plans = fc.sample(fc.array(step, { minLength: VERSIONS - 1, maxLength: VERSIONS - 1 }), { seed: 16, numRuns });
  const tables = plans.map((steps, run) => {
    const table = lake.table(`t${run}`);
    // A whole log, one that starts at a checkpoint, and one with a gap and then commits before a checkpoint.
    const [expired, checkpoint] = [[[], -1] as const, [[0, 1, 2], 3] as const, [[3, 4], 7] as const][run % 3];
    return {
      name: `t${run}`,
      table,
      expired: expired as readonly number[],
      checkpoint,
      versions: history(table, steps),
    };
  });
  const write = async (from: number, to: number) => {
    for (const { table, expired, checkpoint, versions } of tables) {
      for (let at = from; at < to; at++) if (!expired.includes(at)) table.commit(at, ...versions[at].actions);
      if (checkpoint < from || checkpoint >= to) continue;
      const listed = versions[checkpoint].files.map((file) => added(file));
      await table.checkpoint(checkpoint, protocol(), metaData(table.location), ...listed);
    }
    expect(await lake.crawl()).toMatchObject({ errors: 0 });
  };
  await write(0, 3);
  for (const { table, expired } of tables) if (expired[0] === 3) table.cleanUp(3);
  await write(3, 9);
  await write(9, 13);
  await lake.registry.prune({ fileActions: true, olderThan: new Date(hour(10.5)) });
  await write(13, 19);
  await write(19, VERSIONS);

  const expected = tables.flatMap(({ name, expired, checkpoint, versions }) =>
    versions.flatMap(({ effect, empties }, version) => {
      if (expired.includes(version)) return [];
      const isKnown = version < expired[0] || version >= checkpoint;
      return [
        ...(effect.endsWith("overwrite") ? [`${name} v${version} ${isKnown ? effect : "partial-overwrite"}`] : []),
        ...(empties && isKnown ? [`${name} v${version} emptied`] : []),
      ];
    }),
  );
  const found = async (): Promise<string[]> => [
    ...(
      await lake.column(
        "SELECT concat(table_name, ' v', version, ' ', effect) FROM commits WHERE effect LIKE '%overwrite'",
      )
    ).map(String),
    ...(await lake.registry.unapprovedChanges({ since: "2020-01-01" })).rows.map(
      (row) => `${row.table_name} v${row.version} emptied`,
    ),
  ];
  for (const word of [" overwrite", " partial-overwrite", " emptied"])
    expect(expected.filter((line) => line.endsWith(word)).length, word).toBeGreaterThan(numRuns);
  expect((await found()).sort()).toEqual(expected.sort());
  expect((await lake.registry.verify({ offline: true })).rows.filter((row) => row.status === "differs")).toEqual([]);
  await lake.registry.rebuild();
  expect((await found()).sort()).toEqual(expected);
});
