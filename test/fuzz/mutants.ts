import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import type { StoredFile } from "../../src/storage/storage.js";
import { ROOT } from "../support/cli.js";

export const RUNS = Number(process.env["PROPERTY_RUNS"] ?? 10);
export const SEED = Number(process.env["SEED"] ?? 6);

export const COMMIT = /_delta_log\/\d{20}\.json$/;
export const STREAM_FILE = /\/(?:metadata|offsets\/\d+|sources\/\d+\/\d+)$/;

export function filesUnder(folder: string, pattern: RegExp) {
  return readdirSync(folder, { recursive: true })
    .map((name) => join(folder, String(name)))
    .filter((path) => pattern.test(path))
    .sort();
}

export const realFiles = (pattern: RegExp) =>
  filesUnder(join(ROOT, "fixtures"), pattern).map((path) => readFileSync(path));

/** As JSON text, since JavaScript cannot hold all of them. */
const ODD_VALUES = [
  ["null", "true", "[]", "{}", "[null]", '{"__proto__":{"a":1}}', '{"constructor":1,"toString":2}'],
  ["-1", "0", "1.5", "-0", "1e999", "2147483648", "9007199254740991", "9223372036854775807"],
  ["-9223372036854775808", "99999999999999999999999"],
  ['""', '" "', '"\\u0000"', '"\\ud800"', '"%ff%"', '"%00"', '"{"', '"["', '"."', '"/"', '"\'"', '"__proto__"'],
  ['"constructor"', '"9223372036854775807"', '"-5"', '"9999-12-31T23:59:59-23:59"', '"0000-01-01"', '"s3://"'],
].flat();
const oddValue = fc.oneof(
  { arbitrary: fc.constantFrom(...ODD_VALUES), weight: 12 },
  { arbitrary: fc.json({ maxDepth: 2 }), weight: 2 },
  fc.constantFrom(150, 20_000).map((depth) => "[".repeat(depth) + "]".repeat(depth)),
);

type Mutation = (bytes: Buffer) => Buffer;
const place = fc.noBias(fc.nat(1_000_000));
const HOLE = "\u{10ffff}";

/** Replaces one value of a JSON text, which may lie in JSON inside a string, as stamps and schemas do. */
function withValue(json: string, at: number, value: string): string {
  const holder = { root: JSON.parse(json) };
  const slots: [Record<string, unknown>, string][] = [];
  const visit = (parent: Record<string, unknown>, depth: number) => {
    for (const [key, child] of Object.entries(parent)) {
      slots.push([parent, key]);
      if (child && typeof child === "object" && depth < 20) visit(child as Record<string, unknown>, depth + 1);
    }
  };
  visit(holder, 0);
  const [parent, key] = slots[at % slots.length];
  const old = parent[key];
  const isNested = typeof old === "string" && /^(?:\{"|\[\{)/.test(old);
  parent[key] = isNested ? withValue(old, Math.floor(at / slots.length), value) : HOLE;
  return JSON.stringify(holder.root).replace(`"${HOLE}"`, () => value);
}

/** Leaves the file valid JSON, so that it gets past the parser. */
const valueMutation = fc.tuple(place, place, oddValue).map(
  ([line, at, value]): Mutation =>
    (bytes) => {
      const lines = bytes.toString().trimEnd().split("\n");
      // Half go to the first line, which is mostly the commitInfo.
      const index = line % 2 === 0 ? 0 : (line >> 1) % lines.length;
      const chosen = lines[index].startsWith("{") ? index : line % lines.length;
      try {
        lines[chosen] = withValue(lines[chosen], at, value);
      } catch {
        return bytes;
      }
      return Buffer.from(`${lines.join("\n")}\n`);
    },
);

const inserted = fc.oneof(
  fc.uint8Array({ maxLength: 3 }),
  fc.constantFrom(...'{}[]",:\\\n\r\0\ufeffé😀'.split(/(?:)/u)).map((text) => Buffer.from(text)),
);
const byteMutation = fc.oneof(
  fc.tuple(place, fc.nat(8), inserted).map(
    ([at, removed, added]): Mutation =>
      (bytes) =>
        Buffer.concat([
          bytes.subarray(0, at % (bytes.length + 1)),
          added,
          bytes.subarray((at % (bytes.length + 1)) + removed),
        ]),
  ),
  place.map(
    (at): Mutation =>
      (bytes) =>
        bytes.subarray(0, at % (bytes.length + 1)),
  ),
  place.map(
    (at): Mutation =>
      (bytes) =>
        Buffer.concat([bytes, bytes.subarray(at % (bytes.length + 1))]),
  ),
  fc.constant<Mutation>((bytes) => Buffer.from(bytes.toString(), "utf16le")),
);

export const mutations = fc
  .array(fc.oneof({ arbitrary: valueMutation, weight: 4 }, byteMutation), { minLength: 1, maxLength: 3 })
  .map(
    (steps): Mutation =>
      (bytes) =>
        steps.reduce((result, step) => step(result), bytes),
  );

export const mutantsOf = (files: Buffer[]) =>
  fc.tuple(fc.noBias(fc.nat(files.length - 1)), mutations).map(([index, mutate]) => mutate(files[index]));

export const chunkSizes = fc.array(fc.integer({ min: 1, max: 700 }), { minLength: 1, maxLength: 5 });

/** A file that arrives in chunks of these sizes, over and over, each valid only during its call. */
export function chunked(bytes: Buffer, sizes = [bytes.length]): StoredFile {
  const stat = { size: bytes.length, modifiedAt: 0, tag: "" };
  return {
    name: "mutant",
    location: "/mutant",
    stat: () => stat,
    async read(onChunk) {
      for (let [at, turn] = [0, 0]; at < bytes.length; turn++) {
        const chunk = Buffer.from(bytes.subarray(at, (at += sizes[turn % sizes.length])));
        onChunk(chunk);
        chunk.fill(0);
      }
      return stat;
    },
  };
}
