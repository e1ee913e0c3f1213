/** What CLONE and RESTORE record in their operation parameters. */
import type { Reference } from "../core/claim.js";
import { asInteger, asObject, asText, type JsonObject } from "../core/json.js";
import { parseReference } from "../core/reference.js";
import { asTime } from "../core/time.js";

export type Copy =
  /** The version is null for a source that is not a Delta table. */
  | { readonly kind: "clone"; readonly source: Reference; readonly version: number | null }
  /** Spark writes the time with no zone, so `time` may be hours off. */
  | { readonly kind: "restore"; readonly version: number | null; readonly time: number | null };

export function copyOf(info: JsonObject): Copy | null {
  const operation = asText(info["operation"])?.toUpperCase();
  if (operation !== "CLONE" && operation !== "RESTORE") return null;
  const parameters = asObject(info["operationParameters"]);
  const number = asInteger(parameters[operation === "CLONE" ? "sourceVersion" : "version"]);
  const version = number !== null && number >= 0 ? number : null;
  if (operation === "RESTORE")
    return { kind: "restore", version, time: asTime(parameters["timestamp"] ?? parameters["datetime"]) };
  const source = asText(parameters["source"]);
  return source === null ? null : { kind: "clone", source: parseReference(source), version };
}
