import { GetObjectCommand, ListObjectsV2Command } from "@aws-sdk/client-s3";
import type { _Object, ListObjectsV2CommandInput, ListObjectsV2CommandOutput, S3Client } from "@aws-sdk/client-s3";
import { DeltaLineageError } from "../model/errors.js";
import { openS3Client } from "./s3-client.js";
import { explainS3Error } from "./s3-errors.js";
import type { FileStat, Folder, Listing, ListOptions, Storage, StoredFile } from "./storage.js";

export async function openS3Storage(sockets: number): Promise<Storage> {
  return new S3Storage(await openS3Client({}, sockets));
}

function split(location: string): { bucket: string; prefix: string } {
  const [bucket = "", ...key] = location.slice("s3://".length).split("/");
  return { bucket, prefix: key.length === 0 ? "" : `${key.join("/")}/` };
}

class S3Storage implements Storage {
  constructor(private readonly client: S3Client) {}

  async resolveRoot(root: string): Promise<string> {
    const { bucket, prefix } = split(root);
    if (!/^[\w.-]+$/.test(bucket)) {
      throw new DeltaLineageError("usage", `${root} names no bucket.`, "Write it as s3://bucket/prefix.");
    }
    const page = await this.page(root, { Bucket: bucket, Prefix: prefix, MaxKeys: 1 });
    if (prefix !== "" && !page.IsTruncated && !page.Contents?.length && !page.CommonPrefixes?.length) {
      throw new DeltaLineageError("not-found", `There is nothing under ${root}.`, "Check the prefix and its case.");
    }
    return root;
  }

  async list(folder: string, options: ListOptions = {}): Promise<Listing> {
    const { bucket, prefix } = split(folder);
    const listing = { folders: [] as Folder[], files: [] as StoredFile[] };
    // Directory buckets list in no order, and refuse StartAfter.
    const startAfter = options.startAfter && !bucket.endsWith("--x-s3") ? prefix + options.startAfter : undefined;
    let token: string | undefined;
    do {
      const input = { Bucket: bucket, Prefix: prefix, ContinuationToken: token };
      const page = await this.page(folder, token ? input : { ...input, StartAfter: startAfter });
      const nameOf = (key = ""): string =>
        (page.EncodingType === "url" ? decodeURIComponent(key.replaceAll("+", " ")) : key).slice(prefix.length);
      for (const { Prefix } of page.CommonPrefixes ?? []) {
        const name = nameOf(Prefix).slice(0, -1);
        listing.folders.push({ name, location: `${folder}/${name}` });
      }
      for (const object of page.Contents ?? []) {
        const name = nameOf(object.Key);
        if (name !== "") listing.files.push(this.file(bucket, prefix + name, name, object));
      }
      token = page.IsTruncated ? page.NextContinuationToken : undefined;
    } while (token && !(await options.enough?.(listing)));
    return listing;
  }

  close(): void {
    this.client.destroy();
  }

  // URL encoding, because XML cannot carry every character of a key.
  private async page(location: string, input: ListObjectsV2CommandInput): Promise<ListObjectsV2CommandOutput> {
    try {
      const page = await this.client.send(new ListObjectsV2Command({ ...input, Delimiter: "/", EncodingType: "url" }));
      // A proxy's page of HTML parses as an empty listing, which would look like a dropped table.
      if (page.IsTruncated === undefined && page.Name === undefined) throw new Error("the answer is no S3 listing");
      return page;
    } catch (error) {
      throw explainS3Error(error, location);
    }
  }

  private file(bucket: string, key: string, name: string, object: _Object): StoredFile {
    const location = `s3://${bucket}/${key}`;
    const stat = { size: object.Size ?? 0, modifiedAt: object.LastModified?.getTime() ?? 0, tag: object.ETag ?? "" };
    const read = async (onChunk: (chunk: Uint8Array) => void): Promise<FileStat> => {
      for await (const chunk of this.chunks(bucket, key, location)) onChunk(chunk);
      return stat;
    };
    return { name, location, stat: () => stat, read };
  }

  private async *chunks(bucket: string, key: string, location: string): AsyncGenerator<Uint8Array> {
    try {
      const { Body, ContentLength } = await this.client.send(new GetObjectCommand({ Bucket: bucket, Key: key }));
      let received = 0;
      for await (const chunk of Body as AsyncIterable<Uint8Array>) {
        received += chunk.length;
        yield chunk;
      }
      if (received < (ContentLength ?? 0)) throw new Error(`it ended after ${received} of ${ContentLength} bytes`);
    } catch (error) {
      throw explainS3Error(error, location);
    }
  }
}
