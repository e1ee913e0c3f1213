import { countMembers, isObject, type JsonObject, objectMembers, parseJson, tryParseJson } from "./json.js";

/** commitInfo may hold any JSON. Of a repeated key the first counts: delta-rs writes its own before the user's. */
export function parseCommitInfo(text: string | null): JsonObject {
  const info = text === null ? undefined : tryParseJson(text);
  if (text === null || !isObject(info)) return {};
  if (countMembers(text) === Object.keys(info).length) return info;
  const members = objectMembers(text).map(([key, value]) => [key, parseJson(value)] as const);
  return Object.fromEntries([...members, ...members.toReversed()]);
}
