/** Finds the entries of a YAML, JSON or CSV file, each with its lines. */
import { type Document, isMap, isNode, isScalar, isSeq, visit } from "yaml";
import { isObject, type Json, type JsonObject } from "../../core/json.js";
import { CsvRows } from "../../io/csv-rows.js";
import { JsonRows } from "../../io/json-rows.js";
import type { Row } from "../../io/rows.js";
import { loadYaml, syntaxCause } from "../../io/yaml.js";
import { ENTRY_KEYS, lookUp, nearKey, TYPES } from "./keys.js";

export type Step = string | number;

export interface Item {
  /** The word of the section that holds it. */
  readonly section: string | null;
  readonly fields: JsonObject;
  /** For a path of keys as they are written. */
  lineOf(path: readonly Step[]): number | null;
}

export interface FileItems {
  readonly items: Item[];
  /** Parts in which no entry can be made out. */
  readonly faults: { line: number | null; message: string }[];
}

const DEEPEST = 100;
const GROUPS = /^(?:definitions|entries|objects|consumers|items|lineage|data)$/i;
const PREAMBLE = /^(?:version|\$schema|description|defaults|anchors|x-.*|[._].*)$/i;
const HEADERS = [...ENTRY_KEYS.keys(), ...TYPES.keys()].flatMap((word) => [word, word.replace(/s$/, "")]);

export function itemsOf(path: string, text: string): FileItems {
  const extension = /\.(\w+)(?:\.gz)?$/.exec(path)?.[1]?.toLowerCase() ?? "";
  const start = text.slice(0, 10_000).replace(/^(?:\s|#.*\n)*/, "");
  if (/^\{.*\}[ \t]*\n\s*\{/.test(start)) return rowItems(new JsonRows(), text);
  const isCsv =
    /^[ct]sv$/.test(extension) || (!/^(?:ya?ml|json)$/.test(extension) && /^[^-[{:\n][^:\n]*[,;\t]/.test(start));
  return isCsv ? rowItems(new CsvRows(text, HEADERS), text) : yamlItems(text);
}

function rowItems(parser: CsvRows | JsonRows, text: string): FileItems {
  const rows: Row[] = [];
  parser.take(text.endsWith("\n") ? text : `${text}\n`, true, rows);
  return {
    items: rows.flatMap((row) =>
      "values" in row ? [{ section: null, fields: row.values, lineOf: () => row.line }] : [],
    ),
    faults: rows.flatMap((row) => ("problem" in row ? [{ line: row.line, message: row.problem }] : [])),
  };
}

/** The YAML parser is slow to give up on such a file. Brackets in text count too, but seldom stay open. */
function tooDeepAt(text: string): number | null {
  let depth = 0;
  for (const { 0: mark, index } of text.matchAll(/[[\]{}]|^ *(?:[-?] +){100}|^ {1000}/gm)) {
    depth = "]}".includes(mark) ? Math.max(0, depth - 1) : depth + 1;
    if (depth > DEEPEST || mark.length > 1) return text.slice(0, index).split("\n").length;
  }
  return null;
}

function yamlItems(text: string): FileItems {
  const line = tooDeepAt(text);
  if (line !== null)
    return { items: [], faults: [{ line, message: "This is nested too deeply. No entry needs ten levels." }] };
  const found: FileItems = { items: [], faults: [] };
  const { documents, lineAt } = loadYaml(text, "many");
  for (const document of documents) {
    const [error] = document.errors;
    const repeated = error ? undefined : repeatedKey(document);
    if (error || repeated !== undefined) {
      const message = error
        ? `This is not YAML or JSON (${syntaxCause(error)}). Check the indentation, quotes and brackets.`
        : "This key is given twice. Keep one.";
      found.faults.push({ line: lineAt(error?.pos[0] ?? repeated), message });
      continue;
    }
    const lineOf = (path: readonly Step[]): number | null => lineAt(offsetOf(document, path));
    try {
      const content: unknown = document.toJS({ maxAliasCount: 10_000 });
      // An alias within its own anchor makes a cycle, which fails here.
      if (content) collect(JSON.parse(JSON.stringify(content)) as Json, [], null, lineOf, found);
    } catch {
      found.faults.push({
        line: lineOf([]),
        message: "Its YAML aliases cannot be expanded. Write the values out, and quote one that starts with *.",
      });
    }
  }
  return found;
}

function repeatedKey(document: Document): number | undefined {
  let offset: number | undefined;
  visit(document, {
    Map(_, { items }) {
      const seen = new Set<string>();
      const again = items.find(({ key }) => isScalar(key) && seen.size === seen.add(String(key.value)).size)?.key;
      offset ??= isNode(again) ? again.range?.[0] : undefined;
    },
  });
  return offset;
}

const children = new WeakMap<object, Map<string, { key: unknown; value: unknown }>>();

/** Follows `path` as far as the file has it. */
function offsetOf(document: Document, path: readonly Step[]): number | undefined {
  let node: unknown = document.contents;
  let marker = node;
  for (const step of path) {
    if (isSeq(node) && typeof step === "number") marker = node = node.items[step] ?? node;
    else if (isMap(node)) {
      if (!children.has(node)) children.set(node, new Map(node.items.map((pair) => [String(pair.key), pair])));
      const pair = children.get(node)?.get(String(step));
      if (pair) [marker, node] = [pair.key, pair.value];
    }
  }
  return isNode(marker) ? marker.range?.[0] : undefined;
}

function collect(
  value: Json,
  at: readonly Step[],
  section: string | null,
  lineOf: Item["lineOf"],
  found: FileItems,
): void {
  const item = (fields: JsonObject, path: readonly Step[]): number =>
    found.items.push({ section, fields, lineOf: (inner) => lineOf([...path, ...inner]) });
  const fail = (path: readonly Step[], message: string): number => found.faults.push({ line: lineOf(path), message });
  if (value === "" || value === null) return;
  if (Array.isArray(value)) {
    for (const [index, each] of value.entries()) {
      if (isObject(each)) item(each, [...at, index]);
      else fail([...at, index], "This entry is no set of keys. Write `name: …` and the others.");
    }
  } else if (!isObject(value))
    fail(at, "This is no list of entries. Start with a section such as `tasks:` or `dashboards:`.");
  else if (Object.entries(value).some(([key, each]) => /^(?:name|type|kind)$/i.test(key) && typeof each === "string"))
    item(value, at);
  else if (section !== null) {
    // Entries under their names. For `owners`, `tags` and `locations`, a plain value is that one thing.
    const own = lookUp(ENTRY_KEYS, section) ?? (lookUp(TYPES, section) === "table" ? "location" : "sql");
    for (const [name, each] of Object.entries(value)) {
      if (own === "tags" && name.includes(".") && !name.includes(":"))
        fail([...at, name], "This may be a table or a column. Write a list of {table, column, tags}.");
      else item({ name, ...(isObject(each) ? each : { [own]: each }) }, [...at, name]);
    }
  } else {
    for (const [key, each] of Object.entries(value)) {
      if (lookUp(TYPES, key) || GROUPS.test(key))
        collect(each, [...at, key], GROUPS.test(key) ? null : key, lineOf, found);
      else if (!PREAMBLE.test(key)) {
        const near = nearKey(TYPES, key);
        const sections =
          "The sections are tasks, tables, views, queries, procedures, metrics, reports, dashboards and apis.";
        fail(
          [...at, key],
          `${key.slice(0, 40)} is no section. ${near ? `Did you mean ${near === "query" ? "querie" : near}s?` : sections}`,
        );
      }
    }
  }
}
