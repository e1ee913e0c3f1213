/** What may be kept of SQL from a repository. Its lines stay where they are, since warnings name them. */
import { dialectNamed, knownDialect } from "../sql/dialects.js";
import { COMMENT_MARK, shapeOf } from "../sql/shape.js";
import type { Hasher } from "./redacted.js";
import { redactSql } from "./sql.js";

const SECRET = String.raw`(?:passw(?:or)?d|pwd|secret|token|credentials?|(?:access|account|private|api|master|secret)[._-]?key|key_id)`;
const STRING = String.raw`'(?:[^'\\\n]|\\.|'')*'|"(?:[^"\\\n]|\\.)*"`;
const HIDDEN: readonly (readonly [RegExp, string])[] = [
  // password 'x', 'fs.s3a.secret.key' = 'x', IDENTIFIED BY 'x'
  [
    new RegExp(
      String.raw`((?:(['"])[\w.-]{0,80}?${SECRET}[\w.-]{0,120}\2[ \t]*(?:=>?[ \t]*)?|${SECRET}(?:[ \t]*=>?[ \t]*|[ \t]+)|identified by[ \t]+))(?:${STRING})`,
      "gi",
    ),
    "$1'hidden'",
  ],
  [
    new RegExp(
      String.raw`((?:^|;)[ \t]*SET[ \t]+(?=[\w-]+\.)[\w.-]{0,80}?${SECRET}[\w.-]{0,120}[ \t]*=)[^;\n]*(?=;)`,
      "gim",
    ),
    "$1 hidden",
  ],
  [/(:\/\/)[^\s/:@'"`]{1,200}:(?!\d+\/)[^\s@'"`]{1,500}@/g, "$1"],
  [new RegExp(String.raw`([?&;][\w.-]{0,40}?(?:${SECRET}|sig|signature)=)(?=\w)[^\s&;'"\x60]+`, "gi"), "$1hidden"],
];

export function keptSql(sql: string, dialect: string | null, hasher: Hasher | null): string {
  const safe = HIDDEN.reduce((text, [pattern, replacement]) => text.replace(pattern, replacement), sql);
  if (!hasher) return safe;
  const { key, slots } = shapeOf(safe, dialectNamed(knownDialect(dialect ?? "")));
  let slot = 0;
  const spread = key
    .replace(/\{\{[^{}]*['"\d][^{}]*\}\}/g, (call) => `{{ redacted }}${lineEnds(call)}`)
    .replace(/[\uE000-\uE003]/g, (mark) => {
      const text = slots[slot++] ?? "";
      return (mark === COMMENT_MARK ? " " : text) + lineEnds(text);
    });
  return redactSql(spread, dialect ?? "", hasher);
}

function lineEnds(text: string): string {
  return text.replace(/[^\n]+/g, "");
}
