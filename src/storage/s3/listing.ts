import { decodePath } from "../../core/location.js";
import type { FileStat } from "../storage.js";
import { S3Failure } from "./failure.js";
import { element, elements } from "./xml.js";

/** One answer to ListObjectsV2, with names that start after the prefix. */
export interface Page {
  readonly folders: readonly string[];
  readonly files: readonly { readonly name: string; readonly stat: FileStat }[];
  /** Asks for the next page. */
  readonly token: string | undefined;
}

/** Refuses whatever is not a whole listing of `prefix`, since a short one would look like a dropped table. */
export function readPage(xml: string, prefix: string): Page {
  const foreign = (what: string): S3Failure => new S3Failure("foreign", "bad answer", what);
  if (!xml.includes("<ListBucketResult") && !/^\s*(?:<\?xml|<Error>|$)/.test(xml)) {
    throw foreign("the answer is no S3 listing");
  }
  if (!xml.trimEnd().endsWith("</ListBucketResult>")) {
    throw new S3Failure("passing", "cut short", "the listing was cut short");
  }
  const truncated = element(xml, "IsTruncated")?.trim().toLowerCase();
  const token = element(xml, "NextContinuationToken") || undefined;
  if (truncated === undefined && element(xml, "Name") === undefined) throw foreign("the answer is no S3 listing");
  if (truncated === "true" && token === undefined) throw foreign("the listing does not say where it goes on");

  const encoded = element(xml, "EncodingType") === "url";
  const nameIn = (entry: string, field: string): string => {
    const text = element(entry, field) ?? "";
    const key = encoded ? decodePath(text.replaceAll("+", " ")) : text;
    if (text === "" || !key.startsWith(prefix)) throw foreign("the listing is of another folder");
    return copyOf(key.slice(prefix.length));
  };
  const statIn = (entry: string): FileStat => {
    const size = Number(element(entry, "Size"));
    if (!Number.isSafeInteger(size)) throw foreign("the listing lacks a file's size");
    return {
      size,
      modifiedAt: Date.parse(element(entry, "LastModified") ?? "") || 0,
      tag: copyOf(element(entry, "ETag") ?? ""),
    };
  };
  return {
    folders: Array.from(elements(xml, "CommonPrefixes"), (entry) => nameIn(entry, "Prefix").slice(0, -1)),
    files: Array.from(elements(xml, "Contents"), (entry) => ({ name: nameIn(entry, "Key"), stat: statIn(entry) })),
    token: truncated === "false" ? undefined : token,
  };
}

/** A slice would keep its whole page in memory for as long as a table's cursor holds it. */
function copyOf(text: string): string {
  return Buffer.from(text).toString();
}
