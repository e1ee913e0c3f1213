/** Finds the signs of a query, a table or a write in text that no rule reads, so that none is passed over in silence. */
import { isName, type Token, words } from "./tokens.js";

/** `mentions` is for statements such as GRANT and SHOW, which name tables without reading or writing them. */
export type Allowed = "nothing" | "mentions";

const OBJECTS = "OR TABLE VIEW MATERIALIZED STREAMING LIVE TEMP TEMPORARY GLOBAL EXTERNAL PRIVATE FLOW PROCEDURE";
/** Each verb, with the words that make it the start of a statement. */
const WRITES = new Map([
  ["INSERT", words("INTO OVERWRITE ONCE BY ALL FIRST WITH OR IGNORE TABLE")],
  ["MERGE", words("INTO WITH")],
  ["DELETE", words("FROM")],
  ["UPSERT", words("INTO")],
  ["REPLACE", words("INTO TABLE")],
  ["CREATE", words(OBJECTS)],
  ["DROP", words("TABLE VIEW MATERIALIZED")],
  ["ALTER", words("TABLE VIEW MATERIALIZED STREAMING")],
  ["COPY", words("INTO (")],
  ["LOAD", words("DATA")],
  ["APPLY", words("CHANGES")],
  ["AUTO", words("CDC")],
  ["CONVERT", words("TO")],
  ["REORG", words("TABLE")],
  ["RESTORE", words("TABLE")],
  ["TRUNCATE", words("TABLE")],
  ["EXECUTE", words("IMMEDIATE")],
]);
/** Verbs whose target comes next, with the words that follow it. */
const AFTER_TARGET = new Map([
  ["UPDATE", words("SET")],
  ["MERGE", words("USING")],
  ["COPY", words("FROM TO")],
]);
/** `ON UPDATE CASCADE`, `COPY GRANTS`. */
const NOT_TARGETS = words("NO SET CASCADE RESTRICT AT ON TO FROM CURRENT_TIMESTAMP GRANTS");
const WRITES_NEXT = words("TRUNCATE RESTORE OPTIMIZE VACUUM CLONE CALL");
const NAMES_NEXT = words("FROM JOIN TABLE");
/** Before these, or after those, a keyword is the name of a column or an option. */
const AFTER_NAME = words(`
  , ) ; = . : STRING INT INTEGER BIGINT LONG DOUBLE FLOAT DECIMAL BOOLEAN DATE TIMESTAMP VARCHAR TEXT STRUCT ARRAY MAP`);
const BEFORE_NAME = words("COLUMN EXECUTE OVERFLOW");
const TAKES_FROM = words("EXTRACT DATE_PART SUBSTRING SUBSTR TRIM OVERLAY");
/** How far the name and alias of an UPDATE, or a call's first argument, are followed. */
const REACH = 12;

/** Skipped text may hold no query, write or FROM, so that a lost semicolon does not hide the next statement. */
export function movesData(tokens: readonly Token[], at: number, allowed: Allowed): boolean {
  const [token, following] = [tokens[at], tokens[at + 1]];
  const before = tokens[at - 1]?.key ?? ";";
  if (token?.key === "|>") return true;
  if (token?.kind !== "word" || following === undefined || (before === "." && !token.afterSpace)) return false;
  const { key } = token;
  if (key === "SELECT") return ![",", ")", ";", "=", "."].includes(following.key);
  if (startsWrite(tokens, at)) return true;
  if (BEFORE_NAME.has(before) || AFTER_NAME.has(following.key)) return false;
  if (!isName(following) && following.kind !== "string") return false;
  if (WRITES_NEXT.has(key)) return following.key !== "HISTORY";
  return allowed === "nothing" && NAMES_NEXT.has(key) && !(key === "FROM" && isOtherFrom(tokens, at));
}

/** Whether the words at `at` could hardly be anything but the start of a write. */
export function startsWrite(tokens: readonly Token[], at: number): boolean {
  const [token, following] = [tokens[at], tokens[at + 1]];
  if (token === undefined || following === undefined) return false;
  if (WRITES.get(token.key)?.has(following.key)) return true;
  const ends = AFTER_TARGET.get(token.key);
  if (!ends || !isName(following) || NOT_TARGETS.has(following.key)) return false;
  const rest = tokens.slice(at + 2, at + REACH);
  return ends.has(rest.find(({ key, kind }) => ends.has(key) || (kind === "symbol" && key !== "."))?.key ?? "");
}

/** `IS DISTINCT FROM`, `extract(day FROM d)`, and Flink's `METADATA FROM`. */
function isOtherFrom(tokens: readonly Token[], at: number): boolean {
  if (["DISTINCT", "METADATA"].includes(tokens[at - 1]?.key ?? "")) return true;
  for (let open = at - 1; open > 0 && open > at - 4 * REACH; open--) {
    if ((tokens[open]?.close ?? -1) > at) return TAKES_FROM.has(tokens[open - 1]?.key ?? "");
  }
  return false;
}
