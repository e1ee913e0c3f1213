import type { Cursor } from "./cursor.js";
import { TIME_UNITS } from "./keywords.js";

/** Moves past a type such as `decimal(10, 2)`, `struct<a: int>` or `timestamp with time zone`. */
export function skipType(cursor: Cursor): void {
  const { key } = cursor.peek();
  cursor.path();
  cursor.takeOne("PRECISION", "VARYING");
  if (key === "ARRAY" || key === "MAP" || key === "STRUCT" || key === "ROW") skipTypeArguments(cursor);
  if (key === "INTERVAL") while (TIME_UNITS.has(cursor.peek().key) || cursor.is("TO")) cursor.next();
  if (cursor.is("(")) cursor.skip();
  for (const zone of [["WITH"], ["WITHOUT"], ["WITH", "LOCAL"]]) cursor.take(...zone, "TIME", "ZONE");
  while (cursor.take("[", "]"));
}

export function skipTypeArguments(cursor: Cursor): void {
  if (cursor.take("<>") || !cursor.is("<")) return;
  let depth = 0;
  do {
    const { key } = cursor.peek();
    if (key === "<") depth++;
    else if (/^>+$/.test(key)) depth -= key.length;
    cursor.skip();
  } while (depth > 0);
}
