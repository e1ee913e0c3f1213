import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import { hasScheme, normalizeLocation } from "../core/location.js";

/** A location as a crawl would record it: a local path is made absolute, with its links resolved. */
export function canonicalLocation(text: string): string {
  const location = normalizeLocation(text);
  if (hasScheme(location)) return location;
  return existsSync(location) ? realpathSync.native(location) : resolve(location);
}
