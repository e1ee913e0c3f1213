/** Takes the values out of the predicates that engines record, and keeps the columns that they test. */
import { type Hasher, redactedText } from "./redacted.js";
import { redactSql } from "./sql.js";

// Spark prints a plan's column as `id#480L`, or as `'id` before it is resolved, and its strings with no quotes.
const IS_PLAN = /^[^'"]*#\d|^(?:NOT |\(|\w+\()*'[\p{L}_][\p{L}\p{N}_.]*(?: [=<>]| IN\b| (?:R?LIKE|INSET) |\)|, )/u;
const SEPARATOR =
  /([(),[\]]| (?:[-+*/%&|^]|<=>|[<>!]=|[=<>]|AND|OR|IN|INSET|[RI]?LIKE|THEN|WHEN|ELSE|div)(?= )|(?<![^ (])(?:NOT|CASE WHEN)(?= )| END\b| as (?:boolean|(?:tiny|small|big)?int|float|double|decimal|string|binary|date|timestamp(?:_ntz)?)(?=[()]))/;
const COLUMN = /^[\p{L}\p{N}_]+#\d+L?(?:\.[\p{L}\p{N}_]+)*$/u;
const SPACED_COLUMN = /^[^#']+#\d+L?(?:\.[\p{L}\p{N}_]+)*$/u;
const UNRESOLVED_COLUMN = /^'[\p{L}_][\p{L}\p{N}_.]*$/u;
const FUNCTION =
  /^(?:(?:ansi_|try_)?cast|is(?:not)?null|isnan|startswith|endswith|contains|coalesce|if|lower|upper|trim|length|substr(?:ing)?|concat|abs|round|pmod|year|month|day(?:ofmonth)?|hour|to_date|to_timestamp|date_(?:add|sub|trunc|format)|datediff|array_contains|size)$/i;
const CONSTANT = /^(?:|true|false|null)$/;
// DataFusion's own spelling of a literal, which older delta-rs recorded.
const TYPED_VALUE = /\b((?:Large)?(?:Utf8|Binary)(?:View)?|Date(?:32|64)|Interval\w+)\("(.*?)(?:"\)|$)/gs;

export function redactPredicate(text: string, dialect: string, hash: Hasher): string {
  if (IS_PLAN.test(text)) return redactPlan(text, hash);
  const sql = text.replace(
    TYPED_VALUE,
    (_, type: string, value: string) => `${type}('${value.replaceAll("'", "''")}')`,
  );
  return redactSql(sql, dialect, hash);
}

/** A value may hold any character, so all is hashed that is not a column, an operator or a known function. */
function redactPlan(text: string, hash: Hasher): string {
  const parts = text.split(SEPARATOR);
  const nameOf = (operand: string): string => operand.slice(0, operand.indexOf("#"));
  const leftNames = new Set<string>();
  return parts
    .map((part, at) => {
      const operand = part.trim();
      if (at % 2 === 1 || CONSTANT.test(operand) || COLUMN.test(operand)) return part;
      if (FUNCTION.test(operand) && parts[at + 1] === "(") return part;
      // What opens a comparison or a call is a column as a rule. What opens the list of an IN is not.
      const opensList = parts[at - 1] === "(" && parts[at - 3] === " IN";
      const isLeft = !opensList && (at === 0 || ["(", "NOT", " AND", " OR"].includes(parts[at - 1] ?? ""));
      if (isLeft && UNRESOLVED_COLUMN.test(operand)) return part;
      if (SPACED_COLUMN.test(operand) && (isLeft || leftNames.has(nameOf(operand)))) {
        leftNames.add(nameOf(operand));
        return part;
      }
      return `${part.startsWith(" ") ? " " : ""}${redactedText(operand, hash)}`;
    })
    .join("");
}
