/** The objects of a JSON file: on lines, in an array, or pretty-printed one after another. */
import { endOfString, isObject, type Json, type JsonObject, tryParseJson } from "../core/json.js";
import { MAX_DEPTH } from "./input-record.js";
import { countLines, MAX_RECORD, type Row, type RowParser } from "./rows.js";

const BETWEEN = /(?:[\s,\ufeff]+|(?:\/\/|#|```)[^\n]*\n)*/y;
const STRING = /"[^"\\\n]*(?:\\.[^"\\\n]*)*"/.source;
const COMMENTS = new RegExp(`(${STRING})|//[^\\n]*`, "g");
const LAST_COMMAS = new RegExp(`(${STRING})|,(?=\\s*[\\]}])`, "g");
// Python writes this for a missing number.
const NOT_A_NUMBER = new RegExp(`(${STRING})|\\bNaN\\b`, "g");
const NOT_JSON = "This is not valid JSON. Look for a missing quote, comma or bracket.";

export class JsonRows implements RowParser {
  readonly decimalComma = false;
  private line = 1;
  private indent = 0;
  private openLists = 0;
  /** After a fault, the next record is the next line that opens an object no further in than this. */
  private resumeAt: number | null = null;

  take(text: string, isLast: boolean, rows: Row[]): number {
    let at = 0;
    const passTo = (end: number): void => {
      const passed = text.slice(at, end);
      const lines = countLines(passed);
      this.line += lines;
      this.indent = lines > 0 ? passed.length - passed.lastIndexOf("\n") - 1 : this.indent + passed.length;
      at = end;
    };
    const fail = (problem: string): void => {
      rows.push({ line: this.line, problem });
      this.resumeAt = this.indent;
    };
    for (;;) {
      if (this.resumeAt !== null) {
        const next = new RegExp(`\\n[ \\t]{0,${this.resumeAt}}[,[]?\\{`, "g");
        next.lastIndex = at;
        const found = next.exec(text)?.index;
        passTo(found ?? Math.max(at, text.length - this.resumeAt - 3));
        if (found === undefined) return at;
        this.resumeAt = null;
      }
      BETWEEN.lastIndex = at;
      passTo(at + (BETWEEN.exec(text)?.[0].length ?? 0));
      const char = text[at];
      if (char === undefined) break;
      if (char === "[" || char === "]") {
        this.openLists = Math.max(0, this.openLists + (char === "[" ? 1 : -1));
        passTo(at + 1);
      } else if (char === "{") {
        const end = endOfObject(text, at, this.indent);
        if (end === "open" && !isLast && text.length - at <= MAX_RECORD) return at;
        const source = typeof end === "number" ? text.slice(at, end) : "";
        const values = tryParseJson(source) ?? tryParseJson(mended(source));
        if (isObject(values)) rows.push({ line: this.line, values, lineOf: lineFinder(source, values, this.line) });
        else if (end === "deep") fail(`This nests deeper than ${MAX_DEPTH} levels. Flatten it.`);
        else if (end === "open" && !isLast) fail("This record is larger than 64 MB. Write one record on each line.");
        else if (source) rows.push({ line: this.line, problem: NOT_JSON });
        else fail(NOT_JSON);
        passTo(at + source.length);
      } else if (!isLast && !text.includes("\n", at) && text.length - at <= MAX_RECORD) return at;
      else if (/^(?:\/\/|#|```)/.test(text.slice(at, at + 3))) passTo(text.length);
      else {
        rows.push({ line: this.line, problem: "This is not a JSON object. Write each record as {...}." });
        const next = /[{\n]|\]\s*$/g;
        next.lastIndex = at + 1;
        passTo(next.exec(text)?.index ?? text.length);
      }
    }
    if (isLast && this.openLists > 0)
      rows.push({ line: this.line, problem: "The file ends before its list does. Copy or export it again." });
    return at;
  }
}

function mended(source: string): string {
  return source
    .replace(COMMENTS, "$1")
    .replace(LAST_COMMAS, "$1")
    .replace(NOT_A_NUMBER, (_, string?: string) => string ?? "null");
}

/** The index after the object at `start`. It is broken where a line ends within a string, or the next record begins. */
function endOfObject(text: string, start: number, indent: number): number | "open" | "broken" | "deep" {
  const open: string[] = [];
  let last = "";
  let lineStart = -1;
  let lineEnd = -1;
  for (let at = start; at < text.length; at++) {
    const char = text.charAt(at);
    if (char === '"') {
      if (lineEnd < at) lineEnd = (text.indexOf("\n", at) + 1 || text.length + 1) - 1;
      const end = endOfString(text, at);
      if (end === -1 || end > lineEnd) return lineEnd === text.length ? "open" : "broken";
      at = end - 1;
    } else if (char === "{" || char === "[") {
      const belongs = last === ":" || (open.at(-1) === "[" && (last === "[" || last === ","));
      if (!belongs && lineStart !== -1 && at - lineStart <= indent) return "broken";
      if (open.push(char) > MAX_DEPTH) return "deep";
    } else if (char === "}" || char === "]") {
      if (open.pop() !== (char === "}" ? "{" : "[")) return "broken";
      if (open.length === 0) return at + 1;
    } else if (char === "/" && text[at + 1] === "/") {
      at = (text.indexOf("\n", at) + 1 || text.length + 1) - 2;
      continue;
    } else if (char === "\n") lineStart = at + 1;
    if (char > " ") last = char;
  }
  return "open";
}

/** Objects come in the same order in the text as in its value. Lines are counted only when one is asked for. */
function lineFinder(source: string, root: JsonObject, firstLine: number): (inner: JsonObject) => number | null {
  let lines: Map<JsonObject, number> | undefined;
  const find = (): Map<JsonObject, number> => {
    const starts: number[] = [];
    let line = firstLine;
    for (const [token] of source.matchAll(new RegExp(`${STRING}|//[^\\n]*|[{\\n]`, "g"))) {
      if (token === "\n") line++;
      else if (token === "{") starts.push(line);
    }
    const found = new Map<JsonObject, number>();
    const visit = (value: Json): void => {
      if (isObject(value)) found.set(value, starts[found.size] ?? firstLine);
      if (typeof value === "object" && value !== null) Object.values(value).forEach(visit);
    };
    visit(root);
    return found;
  };
  return (inner) => (inner === root ? firstLine : ((lines ??= find()).get(inner) ?? null));
}
