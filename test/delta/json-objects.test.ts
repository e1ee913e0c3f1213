import fc from "fast-check";
import { expect, test } from "vitest";
import { parseJson } from "../../src/core/json.js";
import { JsonObjectStream, MAX_ACTION_LENGTH } from "../../src/delta/json-objects.js";

function split(bytes: Uint8Array, size: number) {
  const objects: unknown[] = [];
  const stream = new JsonObjectStream((value) => objects.push(value));
  for (let at = 0; at < bytes.length; at += size) stream.push(bytes.subarray(at, at + size));
  stream.end();
  return objects;
}

const objects = fc.array(fc.dictionary(fc.string(), fc.jsonValue({ stringUnit: "grapheme" })), {
  minLength: 1,
  maxLength: 5,
});

test("any objects come back whole, wherever the chunks are cut", () => {
  const layout = fc.record({
    indent: fc.constantFrom(0, 2),
    between: fc.constantFrom("\n", "\r\n", "", " "),
    size: fc.integer({ min: 1, max: 200 }),
  });
  fc.assert(
    fc.property(objects, layout, (values, { indent, between, size }) => {
      const text = values.map((value) => JSON.stringify(value, null, indent)).join(between);
      expect(split(Buffer.from(`\uFEFF${text}`), size)).toEqual(JSON.parse(JSON.stringify(values)));
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("an object that is cut anywhere is refused", () => {
  const bytes = Buffer.from('{"add":{"path":"é\\"}","tags":[1,{}]}}');
  for (let length = 1; length < bytes.length; length++)
    expect(() => split(bytes.subarray(0, length), 7)).toThrow(/cut short/);
});

test("an action past the limit is refused before its end is read", () => {
  const stream = new JsonObjectStream(() => {});
  const chunk = Buffer.alloc(4 << 20, "x");
  let pushed = 0;
  stream.push(Buffer.from('{"add":{"path":"'));
  expect(() => {
    for (; pushed < 4 * MAX_ACTION_LENGTH; pushed += chunk.length) stream.push(chunk);
  }).toThrow(/limit of 64 MB/);
  expect(pushed).toBeLessThanOrEqual(MAX_ACTION_LENGTH);
});

test("only integers past 2^53 turn into text", () => {
  const text =
    '{"a":[9007199254740993,-9223372036854775808,9007199254740991,0.12345678901234567],"b":"x\\":12345678901234567890"}';
  expect(parseJson(text)).toEqual({
    a: ["9007199254740993", "-9223372036854775808", 9007199254740991, Number("0.12345678901234567")],
    b: 'x":12345678901234567890',
  });
});
