/** What may be kept of the free text in imported records. Documents stay for good, so credentials never get in. */
import { type Hasher, redactedText } from "./redacted.js";

const MAX_MESSAGE = 4000;
const SECRET =
  "(?:password|passwd|pwd|secret|token|signature|credentials?|authorization|(?:api|access|account|secret|private|subscription|master)[._ -]?key(?:_id)?)";
const URL_PASSWORD = /(?<=:\/\/)[^\s/:@]{0,200}:[^\s/]{1,500}@/g;
const IN_QUERY = new RegExp(`([?&;](?:[\\w.-]{0,40}${SECRET}|key|sig|auth|code|jwt|pass)=)[^\\s&;#"']+`, "gi");
const AFTER_SCHEME = /\b(Bearer |Basic )(?=[a-z]*[\dA-Z])[\w.~+/=-]{12,}/g;
const QUOTED = new RegExp(
  `(${SECRET}['"\`]?\\s{0,9}(?:=>?|:|\\s)\\s{0,9})(['"])(?![\\s,)|;])(?:(?!\\2).){1,4000}\\2`,
  "gi",
);
const UNQUOTED = new RegExp(`(${SECRET}(?:=|: ?(?=\\S*\\d)))(?!Bearer |Basic )[^\\s&;,"']+`, "gi");

/** Without the passwords, keys and tokens that show by their place or name. */
export function withoutSecrets(text: string): string {
  return text
    .replace(URL_PASSWORD, "")
    .replace(IN_QUERY, "$1***")
    .replace(AFTER_SCHEME, "$1***")
    .replace(QUOTED, "$1$2***$2");
}

export function keptMessage(text: string | null, hasher: Hasher | null): string | null {
  if (text === null) return null;
  if (hasher) return redactedText(text, hasher);
  const kept = withoutSecrets(text.slice(0, 2 * MAX_MESSAGE)).replace(UNQUOTED, "$1***");
  return kept.length > MAX_MESSAGE ? `${kept.slice(0, MAX_MESSAGE)}…` : kept;
}

/** A URL's path and query may hold ids, so a redacted registry keeps only its host. */
export function keptUrl(text: string | null, hasher: Hasher | null): string | null {
  const url = keptMessage(text, null);
  if (url === null) return null;
  const [, scheme = "", host = "", rest = ""] = /^(?:(https?:\/\/)(?:[^/?#]*@)?([^/?#]*))?(.*)$/is.exec(url) ?? [];
  return scheme + host + (hasher && rest ? `/${redactedText(rest, hasher)}` : rest);
}
