/** Turns a file as people keep it into plain SQL. Every line keeps its number. */
import { fold } from "../../core/reference.js";

const PLACEHOLDER = String.raw`\$\{[^{}\n]{0,200}\}|\{\{[^{}\n]{0,400}\}\}|\{[A-Za-z_]\w{0,100}\}`;
const PART = String.raw`(?:${PLACEHOLDER}|\w)+|\x60(?:${PLACEHOLDER}|[\w-])+\x60`;
const QUALIFIED = new RegExp(String.raw`(?<![\w.}\x60$/{-])(?:${PART})(?:\.(?:${PART}))+`, "g");
const NAMED =
  /\$\{(?:\w+:)?([\w.]+)\}|\{\{-? *(?:params\.|var\.value\.|var\(['"])?([\w.]+)(?:['"]\))? *-?\}\}|\{(\w+)\}/g;
const SETTING = /^[ \t]*SET[ \t]+(?:\w+:)?([\w.]+)[ \t]*=[ \t]*([^;\n]{1,400}?)[ \t]*(?:;|$)/i;
const PIPELINE = /\b(?:LIVE (?:TABLE|VIEW)|CREATE OR REFRESH|APPLY CHANGES INTO)\b/i;
const CELL_BREAK = /^-- COMMAND -+[ \t]*$/m;

function blanked(text: string): string {
  return text.replace(/[^\n]/g, " ");
}

export function withValues(sql: string, values: ReadonlyMap<string, string>): string {
  if (values.size === 0) return sql;
  return sql.replace(NAMED, (whole, a?: string, b?: string, c?: string) => values.get(a ?? b ?? c ?? "") ?? whole);
}

/** Whether a notebook has cells in another language, which may read and write tables too. */
export function hasCodeCells(text: string): boolean {
  return /^-- MAGIC %(?:python|scala|r)\b/m.test(text);
}

/** Gives the same text if it is applied again. */
export function plainSql(text: string): string {
  const cells = text.split(CELL_BREAK).map((cell) => {
    const isSql = /^-- MAGIC %sql\b/m.test(cell);
    return isSql ? cell.replace(/^-- MAGIC(?: %sql\b)?/gm, blanked) : cell;
  });
  const sql = withoutTags(cells.join(";"))
    // A procedure's body is read as a block.
    .replace(/\bCREATE\s+(?:OR\s+(?:REPLACE|ALTER)\s+)?PROC(?:EDURE)?\b[^;$]{1,2000}?(?=\bBEGIN\b)/gi, blanked)
    .replace(/^[ \t]*GO[ \t]*$/gim, ";")
    .replace(/^[ \t]*\{\{\s*config\([^{}]{0,2000}\}\}/m, blanked);
  // In a Databricks pipeline, LIVE stands for the pipeline's own schema.
  return withSettings(PIPELINE.test(sql) ? sql.replace(/(?<![\w.])LIVE\./gi, blanked) : sql);
}

/** Jinja's comments and control tags go, so that a body is read as if it ran once. */
function withoutTags(sql: string): string {
  let [result, copied] = ["", 0];
  const unclosed = new Set<string>();
  for (const { 0: opening, index } of sql.matchAll(/\{#|\{%(?=[-+]?\s*[a-z]+\b(?!['"%]))/g)) {
    if (index < copied || unclosed.has(opening)) continue;
    const end = sql.indexOf(`${opening[1]}}`, index + 2);
    if (end < 0) unclosed.add(opening);
    else [result, copied] = [result + sql.slice(copied, index) + blanked(sql.slice(index, end + 2)), end + 2];
  }
  return result + sql.slice(copied);
}

/** Spark and Hive fill `${name}` from an earlier `SET name = value`. */
function withSettings(sql: string): string {
  if (!sql.includes("${")) return sql;
  const values = new Map<string, string>();
  const lines = sql.split("\n").map((written) => {
    const line = withValues(written, values);
    const [, name, value] = SETTING.exec(line) ?? [];
    if (name && value) values.set(name, value);
    return line;
  });
  return lines.join("\n");
}

/** `${catalog}.silver.orders` is read as `silver.orders`, unless that would make two of the file's names one. */
export function withoutUnknownQualifiers(sql: string): string {
  if (!sql.includes("{")) return sql;
  const knownEnd = (name: string): string => {
    const parts = name.match(new RegExp(PART, "g")) ?? [];
    return parts.slice(parts.findLastIndex((part) => part.includes("{")) + 1).join(".");
  };
  const spellings = new Map<string, Set<string>>();
  for (const [name] of sql.matchAll(QUALIFIED)) {
    const last = fold(name.slice(name.lastIndexOf(".") + 1));
    spellings.set(last, (spellings.get(last) ?? new Set<string>()).add(fold(name)));
  }
  return sql
    .replace(QUALIFIED, (name) => {
      const end = knownEnd(name);
      if (end === "" || end === name) return name;
      const others = [...(spellings.get(fold(end.slice(end.lastIndexOf(".") + 1))) ?? [])];
      const collides = others.some((other) => other !== fold(name) && `.${other}`.endsWith(`.${fold(end)}`));
      return collides ? name : end.padStart(name.length);
    })
    .replace(/^[ \t]*USE\b[^;\n]*\{[^;\n]*/gim, blanked);
}
