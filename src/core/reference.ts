import type { Reference } from "./claim.js";
import { looksLikeLocation, normalizeLocation } from "./location.js";

export function nameReference(name: readonly string[]): Reference {
  return { name, path: null };
}

export function pathReference(path: string): Reference {
  return { name: null, path: normalizeLocation(path) };
}

export function externalReference(kind: "topic" | "stream", name: string): Reference {
  return { name: [`${kind === "topic" ? "kafka" : kind}:${name}`], path: null, external: kind };
}

/** A report, dashboard and so on: `report:Weekly sales`. Two of different types may share a name. */
export function objectReference(
  type: "query" | "procedure" | "job" | "metric" | "report" | "dashboard" | "api",
  name: string,
): Reference {
  return { name: [`${type}:${name}`], path: null, external: type };
}

/** Reads a location, a dotted name with quoted parts, or ``delta.`location` ``. */
export function parseReference(text: string): Reference {
  const trimmed = text.trim();
  if (looksLikeLocation(trimmed)) return pathReference(trimmed);
  const parts = splitName(trimmed);
  const last = parts.at(-1) ?? "";
  return parts.length > 1 && looksLikeLocation(last) ? pathReference(last) : nameReference(parts);
}

export function splitName(text: string): string[] {
  const parts = [...text.matchAll(/`((?:[^`]|``)*)`|"((?:[^"]|"")*)"|([^.]+)/g)].map(
    ([, ticked, quoted, plain]) =>
      ticked?.replaceAll("``", "`") ?? quoted?.replaceAll('""', '"') ?? plain?.trim() ?? "",
  );
  return parts.length > 0 ? parts : [text];
}

export function describeReference(reference: Reference): string {
  return reference.name?.join(".") ?? reference.path ?? `delta:${reference.deltaId}`;
}

/** Names compare without regard to letter case, or to how an accent is encoded. */
export function fold(name: string): string {
  return name.normalize("NFC").toLowerCase();
}

/** Whether the shorter name is the end of the longer: `orders` and `silver.orders`. */
export function namesAgree(a: readonly string[], b: readonly string[]): boolean {
  const length = Math.min(a.length, b.length);
  return fold(a.slice(-length).join(".")) === fold(b.slice(-length).join("."));
}
