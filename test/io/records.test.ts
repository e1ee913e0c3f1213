import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Database } from "../../src/duckdb/database.js";
import { filesUnder, readText } from "../../src/io/input.js";
import { eachRecord, type InputRecord, parseLooseTime, type RecordOptions } from "../../src/io/records.js";
import { scratchFolder } from "../support/lake.js";

function saved(content: string | Uint8Array) {
  const path = join(scratchFolder(), "input");
  writeFileSync(path, content);
  return path;
}

async function readPath<Value>(
  path: string,
  pick: (record: InputRecord) => Value,
  options: Partial<RecordOptions> = {},
) {
  const result = { values: [] as Value[], bad: [] as (number | null)[], messages: "" };
  const reject = (_: string, line: number | null, message: string) => {
    result.bad.push(line);
    result.messages += message;
  };
  await eachRecord(path, { columns: ["batch_id", "rows"], ...options, session: { reject } }, (record) => {
    result.values.push(pick(record));
  });
  return result;
}

const read: <Value>(
  content: string | Uint8Array,
  pick: (record: InputRecord) => Value,
  options?: Partial<RecordOptions>,
) => ReturnType<typeof readPath<Value>> = (content, pick, options) => readPath(saved(content), pick, options);

describe("a file reads the same however it was saved", () => {
  const clean = "batch_id,rows,note\n9007199254740993,1200,café €\nb2,,x\n";
  const objects = [
    '{"batchId": 9007199254740993, "rows": 1200.0, "note": "café €"}',
    '{"batchId": "b2", "rows": NaN, "note": "x"}',
  ];
  const all = (record: InputRecord) => [record.id("batch_id"), record.int64("rows"), record.text("note")];
  const expected = [
    ["9007199254740993", 1200, "café €"],
    ["b2", null, "x"],
  ];
  test.each<[string, string | Uint8Array]>([
    ["BOM and CRLF", `\ufeff${clean.replaceAll("\n", "\r\n")}`],
    ["CR", clean.replaceAll("\n", "\r")],
    ["UTF-16 with tabs", Buffer.from(`\ufeff${clean.replaceAll(",", "\t")}`, "utf16le")],
    ["Windows-1252", Buffer.from(clean.replace("€", "\x80"), "latin1")],
    ["gzip", gzipSync(clean)],
    ["a sep= line", `sep=;\n${clean.replaceAll(",", ";").replace("1200", "1.200,00")}`],
    [
      "titles, padding and totals",
      'Loads, by day, for sales, 2024\n\n Batch ID , ROWS ,Note,\n9007199254740993, "1,200" ,café €,\n,,\nPage 2\nBatch ID,ROWS,Note\nb2,NULL,x\nTotal,1200,\n',
    ],
    ["JSON lines", objects.join("\r\n\r\n")],
    ["a JSON array with a comment and a last comma", `// export\n[\n  ${objects.join(",\n  ").replace("}", ",}")},\n]`],
    ["pretty JSON objects", objects.join("\n").replaceAll(", ", ",\n  ")],
  ])("%s", async (_, content) => {
    expect(await read(content, all)).toMatchObject({ values: expected, bad: [] });
  });

  test("Parquet parts, in a folder whose name looks like a pattern", async () => {
    const folder = join(scratchFolder(), "export[1]");
    mkdirSync(folder);
    writeFileSync(join(folder, "_committed_1.json"), "{}");
    const database = await Database.open(":memory:");
    await database.run(`COPY (SELECT 9007199254740993 AS batch_id, 1200 AS rows, 'café €' AS note) TO '${folder}/part-0.parquet';
      COPY (SELECT 'b2' AS batch_id, 'x' AS note) TO '${folder}/part-1.parquet'`);
    database.close();
    expect(await readPath(folder, all)).toMatchObject({ values: expected, bad: [] });
  });
});

test.each<[string, string, string[], number[]]>([
  [
    "CSV",
    'rows,n\n1,"a\r\nb"\n2,"open\n3,"c"\n4,d,extra\n5,5" pipe\n6,"say \\"e\\""\n7',
    ["2: a\nb", "5: c", '7: 5" pipe', '8: say "e"'],
    [4, 6, 9],
  ],
  ["JSON lines", '{"n":1}\n{"n":\n{"n":3}\n{"n":"open\n5\n{"n":6}\n{"n":7', ["1: 1", "3: 3", "6: 6"], [2, 4, 7]],
  ["a JSON array", '[\n {\n  "n": "open\n },\n {"n": 2 3},\n null,\n {"n": 4}\n', ["7: 4"], [2, 5, 6, 8]],
  ["deep JSON", `{"n":${"[".repeat(100_000)}\n{"n":2}`, ["2: 2"], [1]],
])("a bad record of %s costs only itself", async (_, content, values, bad) => {
  expect(await read(content, (record) => `${record.line}: ${record.text("n")}`)).toMatchObject({ values, bad });
});

test("any text survives in a cell, wherever the pieces of a file end", async () => {
  const unit = fc.constantFrom('"', ",", "\n", "\\", "{", "}", "é", "😀", "x");
  const texts = fc
    .sample(fc.string({ unit, maxLength: 150, size: "max" }), { numRuns: 1500, seed: 7 })
    .map((text) => `<${text}>`);
  const files = [
    `rows,n\r\n${texts.map((text) => `1,"${text.replaceAll('"', '""').replaceAll("\n", "\r\n")}"\r\n`).join("")}`,
    JSON.stringify(
      texts.map((n) => ({ n })),
      null,
      1,
    ),
    JSON.stringify(texts.map((n) => ({ n }))),
  ];
  for (const file of files)
    expect(await read(file, (record) => record.get("n"))).toMatchObject({ values: texts, bad: [] });
});

test("numbers", async () => {
  const cells = [
    "1,234",
    "1 234 567",
    "1'234",
    "1.234.567",
    "12.0",
    "1.2e3",
    "1,23,456",
    "１２",
    "1.5",
    "12 rows",
    "1,2,3",
    "1.000",
  ];
  expect(
    await read(`rows\n${cells.map((cell) => `"${cell}"`).join("\n")}`, (record) => record.int64("rows")),
  ).toMatchObject({
    values: [1234, 1234567, 1234, 1234567, 12, 1200, 123456, 12],
    bad: [10, 11, 12, 13],
  });
  expect((await read("batch_id\n1.23457E+17", (record) => record.id("batch_id"))).messages).toContain(
    "rounded by a spreadsheet",
  );
});

describe("times", () => {
  test.each([
    "2024-03-05T14:07:00Z",
    "2024-03-05 14:07:00.000000+00",
    "2024-03-05T19:37+0530",
    "2024-03-05 15:07",
    "2024/3/5 09:07 EST",
    "05.03.2024 15:07",
    "Mar 5th, 2024 at 3:07 PM",
    "05-MAR-24 15:07",
    "Tue, 05 Mar 2024 14:07:00 GMT",
    "Tue Mar 05 14:07:00 UTC 2024",
    "2024-03-05T15:07+01:00[Europe/Berlin]",
    "20240305T140700Z",
    1709647620,
    "1709647620000",
    "1709647620000000000",
    45356.62986111,
  ])("%s", (value) => {
    expect(parseLooseTime(value, { timeZone: "Europe/Berlin" })).toBe(Date.UTC(2024, 2, 5, 14, 7));
  });

  test.each([
    "2024-02-30",
    "2024-02-30T00:00:00Z",
    "01/02/2024",
    "2024-01-01 25:00",
    "2024-01-01 10:00 CST",
    "14:07",
    42,
  ])("%s is none", (value) => expect(parseLooseTime(value)).toBeNull());

  test("a zone's summer time counts", () => {
    expect(parseLooseTime("2024-03-31 03:30", { timeZone: "Europe/Berlin" })).toBe(Date.UTC(2024, 2, 31, 1, 30));
  });

  test("the order of day and month comes from the whole file, or from the option, and is never guessed", async () => {
    const month = (record: InputRecord) => new Date(record.time("at") ?? 0).getUTCMonth() + 1;
    const start = `rows,at\n${"1,01/02/2024\n".repeat(5500)}`;
    expect((await read(`${start}1,13/02/2024`, month)).values[0]).toBe(2);
    expect((await read(`${start}1,02/13/2024`, month)).values[0]).toBe(1);
    const mixed = "rows,at\n1,01/02/2024\n1,13/03/2024\n1,04/13/2024";
    expect(await read(mixed, month)).toMatchObject({
      values: [3, 4],
      bad: [2],
      messages: expect.stringContaining("--date-order"),
    });
    expect((await read("rows,at\n1,01/02/2024", month, { dateOrder: "dmy" })).values).toEqual([2]);
  });
});

test.each<[string, string | Uint8Array, Partial<RecordOptions>]>([
  ["larger than the limit", "a\n".repeat(1000), { limit: 1000 }],
  ["larger than the limit", gzipSync("a\n".repeat(1000)), { limit: 1000 }],
  ["damaged gzip", gzipSync("a\n".repeat(1000)).subarray(0, 20), {}],
  ["damaged Parquet", "PAR1 and no more", {}],
  ["workbook", "PK\x03\x04", {}],
  ["not CSV", Buffer.alloc(500, 1), {}],
  ["no time zone", "a", { timeZone: "Mars/Base" }],
])("refused: %s", async (message, content, options) => {
  await expect(read(content, () => null, options)).rejects.toMatchObject({
    name: "DeltaLineageError",
    message: expect.stringContaining(message),
  });
});

test("text is Windows-1252 also where that shows late, and UTF-8 despite one damaged byte", async () => {
  expect((await readText(saved(Buffer.from(`${"a".repeat(200_000)}\xe9`, "latin1")))).slice(-2)).toBe("aé");
  expect(await readText(saved(Buffer.concat([Buffer.from("éé"), Buffer.of(0xff, 65)])))).toBe("éé\ufffdA");
});

test("a folder's files come once and in order, through a loop of links", async () => {
  const folder = scratchFolder();
  for (const name of ["b.SQL", "a.sql.gz", ".hidden.sql", "c.txt"]) writeFileSync(join(folder, name), "");
  symlinkSync(folder, join(folder, "loop"));
  expect(await filesUnder([folder, join(folder, "b.SQL")], [".sql"])).toEqual([
    join(folder, "a.sql.gz"),
    join(folder, "b.SQL"),
  ]);
});
