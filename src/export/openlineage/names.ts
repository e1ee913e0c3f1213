/** Dataset names by https://openlineage.io/docs/spec/naming, and run ids. */
import { createHash } from "node:crypto";
import type { ObjectType } from "../../core/object-types.js";
import { UUID } from "../../sources/openlineage/types.js";

export interface DatasetName {
  readonly namespace: string;
  readonly name: string;
}

/** Their names are object keys, which have no leading slash. */
const BLOB_STORES = /^(?:s3|gs|wasbs?)$/;
const ID_SPACE = Buffer.from("6f1d2c0e8b5a4c7e9d3f51a7c4e8b206", "hex");

export function locationName(location: string): DatasetName {
  const [, scheme, authority, path = ""] = /^([a-z][a-z\d+.-]+):(?:\/\/([^/]*))?(\/.*)?$/is.exec(location) ?? [];
  if (scheme === undefined) return { namespace: "file", name: location };
  return {
    namespace: authority ? `${scheme}://${authority}` : scheme,
    name: (BLOB_STORES.test(scheme) ? path.slice(1) : path) || "/",
  };
}

/** Most evidence names no host, so then the namespace is only the kind of system, or `external`. */
export function externalName(name: string, type: ObjectType): DatasetName {
  if (type === "location") return locationName(name);
  const [, server, rest = ""] = /^([a-z][a-z\d+.-]*:\/\/[^/]*)\/(.+)$/is.exec(name) ?? [];
  if (server !== undefined) return { namespace: server, name: rest };
  const [, system, own = ""] = /^([a-z][\w-]*):(.+)$/is.exec(name) ?? [];
  return system === undefined ? { namespace: "external", name } : { namespace: system, name: own };
}

/** A version 5 UUID (RFC 9562), so that the same parts give the same id in every export. */
export function stableId(...parts: readonly (string | number)[]): string {
  const bytes = createHash("sha1").update(ID_SPACE).update(JSON.stringify(parts)).digest();
  bytes.writeUInt8((bytes.readUInt8(6) & 0x0f) | 0x50, 6);
  bytes.writeUInt8((bytes.readUInt8(8) & 0x3f) | 0x80, 8);
  return bytes.toString("hex", 0, 16).replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

/** A job's own run id, where OpenLineage allows it. */
export function jobRunId(job: string, run: string): string {
  return UUID.test(run) ? run.toLowerCase() : stableId("run", job, run);
}
