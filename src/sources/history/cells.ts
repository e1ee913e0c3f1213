/** The maps and structs of DESCRIBE HISTORY, in the forms that saving gives them. */
import { isObject, type Json, type JsonObject, jsonDepth, tryParseJson } from "../../core/json.js";
import { MAX_DEPTH } from "../../io/input-record.js";

const JOB_FIELDS = ["jobId", "jobName", "jobRunId", "runId", "jobOwnerId", "triggerType"];
const PYTHON_TOKEN = /'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|\b(?:None|True|False|nan)\b|Row\(|\w+=|[()]/gs;
const PYTHON_WORDS: Readonly<Record<string, string>> = {
  None: "null",
  nan: "null",
  True: "true",
  False: "false",
  "Row(": "{",
};

/** Null where it is in no known form. */
export function mapIn(value: Json): JsonObject | null {
  if (typeof value !== "string") return fromJson(value);
  if (!/^(?:[[{]|Row\()/.test(value) || jsonDepth(value) > MAX_DEPTH) return null;
  const parsed = tryParseJson(value) ?? (/^(?:\{'|\[\('|Row\()/.test(value) ? fromPython(value) : undefined);
  return parsed === undefined ? fromSpark(value) : fromJson(parsed);
}

/** Spark prints a struct's values with no names. Null where it is no struct, as a stamp's `job` is not. */
export function structIn(value: Json, name: "job" | "notebook"): JsonObject | null {
  const named = mapIn(value);
  if (named !== null || typeof value !== "string" || !/^(?:\{.*\}|\[.*\])$/s.test(value)) return named;
  const parts = value.slice(1, -1).split(", ");
  if (name === "notebook") return { notebookId: orNull(parts.join(", ")) };
  // Only a job's name can hold a comma. Older releases lack jobRunId.
  const fields = parts.length < JOB_FIELDS.length ? JOB_FIELDS.filter((field) => field !== "jobRunId") : JOB_FIELDS;
  if (parts.length < fields.length) return null;
  parts.splice(1, 0, parts.splice(1, parts.length - fields.length + 1).join(", "));
  return Object.fromEntries(fields.map((field, at) => [field, orNull(parts[at] ?? "")]));
}

function orNull(text: string): string | null {
  return /^(?:null|NULL|)$/.test(text) ? null : text;
}

/** Arrow gives a map as a list of pairs. */
function fromJson(value: Json): JsonObject | null {
  if (!Array.isArray(value)) return isObject(value) ? value : null;
  const pairs = value.map((pair) => (isObject(pair) ? [pair["key"], pair["value"]] : Array.isArray(pair) ? pair : []));
  return pairs.every(([key]) => typeof key === "string")
    ? Object.fromEntries(pairs.map(([key, member]) => [key as string, member ?? null]))
    : null;
}

/** What pandas writes into a CSV file: a dict, a list of tuples, or a Row. */
function fromPython(text: string): Json | undefined {
  const close = text.startsWith("Row(") ? "}" : "]";
  const json = text.replace(PYTHON_TOKEN, (token) => {
    if (!/^['"]/.test(token))
      return PYTHON_WORDS[token] ?? (token === "(" ? "[" : token === ")" ? close : `"${token.slice(0, -1)}":`);
    const body = token
      .slice(1, -1)
      .replace(/\\x..|\\.|"/gs, (part) =>
        part === '"' ? '\\"' : part === "\\'" ? "'" : part.replace(/^\\x/, "\\u00"),
      );
    return `"${body}"`;
  });
  return jsonDepth(json) > MAX_DEPTH ? undefined : tryParseJson(json);
}

/** `{a -> b, c -> d}`, in square brackets before Spark 3.1, and with `=` from Trino. Nothing in a value is escaped. */
function fromSpark(text: string): JsonObject | null {
  const inner = /^(?:\{(.*)\}|\[(.*)\])$/s.exec(text)?.slice(1).join("") ?? "";
  const arrow = /^[\w.]+( ->|=)/.exec(inner)?.[1];
  if (arrow === undefined) return null;
  const starts = [0];
  let depth = 0;
  // Values that hold commas are JSON, as a rule, so a key counts only outside brackets and their strings.
  const tokens = new RegExp(String.raw`[[\]{}"]|, (?=[\w.]{1,200}${arrow})`, "g");
  const string = /(?:[^"\\]|\\.)*"/sy;
  for (let match = tokens.exec(inner); match; match = tokens.exec(inner)) {
    const [token] = match;
    if (token === ", " && depth === 0) starts.push(tokens.lastIndex);
    else if (token === "[" || token === "{") depth++;
    else if (token === "]" || token === "}") depth = Math.max(0, depth - 1);
    else if (token === '"' && depth > 0) {
      string.lastIndex = tokens.lastIndex;
      if (!string.test(inner)) break;
      tokens.lastIndex = string.lastIndex;
    }
  }
  return Object.fromEntries(
    starts.map((start, at) => {
      const entry = inner.slice(start, (starts[at + 1] ?? inner.length + 2) - 2);
      const end = entry.indexOf(arrow);
      return [entry.slice(0, end), orNull(entry.slice(end + arrow.length).trim())];
    }),
  );
}
