/** Rules that rewrite JSON as text, so that no number is rounded and no repeated key is lost. */
import { endOfString, isObject, objectMembers, tryParseJson } from "../core/json.js";
import { type Hasher, redactedText } from "./redacted.js";

/** From the JSON text of a value to what is stored of it. */
export type Rule = (json: string, hash: Hasher) => string;

/** Deeper than this, a value is hashed whole. Each level is parsed again, so the cost must be bounded. */
const MAX_DEPTH = 210;
const NAME = /^[A-Za-z_][\w.-]{0,127}$/;

/** Booleans, null and empty values say nothing, and stay. */
export const hidden: Rule = (json, hash) =>
  /^("?)(?:true|false|null|\[\]|\{\}|)\1$/i.test(json) ? json : `"${redactedText(stringIn(json) ?? json, hash)}"`;

/** Keeps a string, a number or a boolean, and nothing that could hide more inside it. */
export const scalar: Rule = (json, hash) => (/^[[{]/.test(json) ? hidden(json, hash) : json);

export const numeric: Rule = (json, hash) => (/^("?)-?\d[\d.eE+-]*\1$/.test(json) ? json : hidden(json, hash));

export function text(rewrite: (value: string, hash: Hasher) => string): Rule {
  return (json, hash) => {
    const value = stringIn(json);
    return value === null ? hidden(json, hash) : JSON.stringify(rewrite(value, hash));
  };
}

let depth = 0;

/**
 * Gives each member of an object to its rule, and hashes one that has none. Lists are taken item by item, and
 * JSON inside a string is opened. Anything else goes to `other`.
 */
export function nested(ruleOf: (key: string) => Rule | undefined, other: Rule = hidden): Rule {
  const open: Rule = (json, hash) => {
    if (json.startsWith("["))
      return `[${itemsOf(json)
        .map((item) => rule(item, hash))
        .join(",")}]`;
    if (json.startsWith("{")) {
      const members = objectMembers(json).map(([key, value]) => {
        const known = ruleOf(key);
        return `${JSON.stringify(known || NAME.test(key) ? key : redactedText(key, hash))}:${(known ?? hidden)(value, hash)}`;
      });
      return `{${members.join(",")}}`;
    }
    const inner = /^"(?:\s|\\[nrt])*[[{]/.test(json) ? stringIn(json)?.trim() : undefined;
    return inner !== undefined && tryParseJson(inner) !== undefined
      ? JSON.stringify(rule(inner, hash))
      : other(json, hash);
  };
  const rule: Rule = (json, hash) => {
    try {
      return ++depth > MAX_DEPTH ? hidden(json, hash) : open(json, hash);
    } finally {
      depth--;
    }
  };
  return rule;
}

/** Looks a key up in lists of keys that are separated by spaces. */
export function rules(lists: Readonly<Record<string, Rule>>): (key: string) => Rule | undefined {
  const byKey = new Map(
    Object.entries(lists).flatMap(([keys, rule]) => keys.split(" ").map((key) => [key, rule] as const)),
  );
  return (key) => byKey.get(key);
}

/** A name, or a list of names. */
export const names: Rule = nested(() => undefined, scalar);

export function stringIn(json: string): string | null {
  return json.startsWith('"') ? (JSON.parse(json) as string) : null;
}

export function keysOf(json: string): string[] {
  const value = tryParseJson(stringIn(json) ?? json);
  return isObject(value) ? Object.keys(value) : [];
}

function itemsOf(json: string): string[] {
  const items: string[] = [];
  let [level, start] = [0, 1];
  for (let at = 0; at < json.length; at++) {
    const char = json[at];
    if (char === '"') at = endOfString(json, at) - 1;
    else if (char === "[" || char === "{") level++;
    else if (((char === "]" || char === "}") && --level === 0) || (char === "," && level === 1)) {
      items.push(json.slice(start, at).trim());
      start = at + 1;
    }
  }
  return items.filter((item) => item !== "");
}
