import type { IncomingMessage } from "node:http";
import type { StorageCall } from "../../core/access.js";
import type { FileStat } from "../storage.js";
import { S3Failure } from "./failure.js";
import type { Receiver } from "./http.js";
import { type Page, readPage } from "./listing.js";

/** One thing to ask of a bucket, over as many tries as it takes. */
export interface S3Request<Result> {
  readonly call: StorageCall["call"];
  readonly location: string;
  readonly key: string;
  readonly query?: Readonly<Record<string, string>>;
  /** For the next try. */
  headers?(): Record<string, string>;
  /** The bytes that later tries need not fetch again. */
  kept?(): number;
  /** Takes a successful answer. */
  readonly receive: Receiver;
  /** Called when that answer has ended. */
  finish(): Result;
}

const LARGEST_PAGE = 64 * 2 ** 20;

export function listRequest(location: string, prefix: string, query: Record<string, string>): S3Request<Page> {
  let chunks: Buffer[] = [];
  return {
    call: "LIST",
    location,
    key: "",
    // URL encoding, because XML cannot carry every character of a key.
    query: { "list-type": "2", delimiter: "/", "encoding-type": "url", prefix, ...query },
    receive() {
      let size = 0;
      chunks = [];
      return (chunk) => {
        size += chunk.length;
        if (size > LARGEST_PAGE) throw new S3Failure("foreign", "bad answer", "a page of the listing is over 64 MB");
        chunks.push(chunk);
      };
    },
    finish() {
      const page = readPage(Buffer.concat(chunks).toString(), prefix);
      if (page.token === undefined || page.token !== query["continuation-token"]) return page;
      throw new S3Failure("foreign", "bad answer", "the listing goes in a circle");
    },
  };
}

/** Hands on each byte of the listed object once. A later try asks for the rest of the very object that the first began. */
export function readRequest(
  location: string,
  key: string,
  listed: FileStat,
  onChunk: (chunk: Uint8Array) => void,
): S3Request<FileStat> {
  let handed = 0;
  let tag: string | undefined;
  const replaced = (): S3Failure => new S3Failure("refused", "replaced", "it was replaced", "PreconditionFailed");
  const unfit = (): S3Failure => new S3Failure("passing", "bad answer", "the answer has not the size that was listed");
  return {
    call: "GET",
    location,
    key,
    headers: (): Record<string, string> => (handed > 0 && tag ? { range: `bytes=${handed}-`, "if-match": tag } : {}),
    kept: () => handed,
    receive(response) {
      const { etag, "content-length": length, "content-range": range } = response.headers;
      if (handed > 0 && !tag)
        throw new S3Failure("refused", "cut short", "it was cut short, and has no ETag to resume by");
      if (etag && (handed > 0 ? etag !== tag : isAnother(response, listed))) throw replaced();
      // A server may ignore Range, and send it all again.
      let position = response.statusCode === 206 ? Number(/^bytes (\d+)-/.exec(range ?? "")?.[1]) : 0;
      const fits = position <= handed && (length === undefined || position + Number(length) === listed.size);
      if (!fits || (handed > 0 && !etag)) throw unfit();
      tag = etag;
      return (chunk) => {
        const fresh = position < handed ? chunk.subarray(handed - position) : chunk;
        position += chunk.length;
        if (position > listed.size) throw unfit();
        handed += fresh.length;
        if (fresh.length > 0) onChunk(fresh);
      };
    },
    finish() {
      if (handed === listed.size) return listed;
      throw new S3Failure("passing", "cut short", `it ended after ${handed} of ${listed.size} bytes`);
    },
  };
}

/** Some gateways spell an object's ETag in two ways, so its size or time must differ too. */
function isAnother({ headers }: IncomingMessage, listed: FileStat): boolean {
  const bare = (tag = ""): string => tag.replace(/^W\/|"/g, "");
  if (headers.etag === listed.tag || bare(headers.etag) === bare(listed.tag)) return false;
  const laterBy = Date.parse(headers["last-modified"] ?? "") - listed.modifiedAt;
  return laterBy > 0 || Number(headers["content-length"] ?? listed.size) !== listed.size;
}
