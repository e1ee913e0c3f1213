import { setMaxListeners } from "node:events";
import { accessFinder, type S3Access } from "../../core/access.js";
import { getOrAdd } from "../../core/collections.js";
import { DeltaLineageError } from "../../core/errors.js";
import type { FileStat, Folder, LakeOptions, Listing, ListOptions, Storage, StoredFile } from "../storage.js";
import { S3Bucket } from "./bucket.js";
import { S3Identity } from "./identity.js";
import { listRequest, readRequest } from "./requests.js";
import { settingsOf } from "./settings.js";

export function openS3Storage(options: LakeOptions): Storage {
  return new S3Storage(options);
}

function split(location: string): { bucket: string; prefix: string } {
  const [bucket = "", ...key] = location.slice("s3://".length).split("/");
  return { bucket, prefix: key.length === 0 ? "" : `${key.join("/")}/` };
}

interface Connection {
  readonly identity: S3Identity;
  readonly buckets: Map<string, S3Bucket>;
}

class S3Storage implements Storage {
  private readonly accessOf: (location: string) => S3Access | undefined;
  /** By their settings, so that roots with the same ones assume a role once and are throttled together. */
  private readonly connections = new Map<string, Promise<Connection>>();
  private readonly ended = new AbortController();
  private readonly onAbort = (): void => this.end(this.options.signal?.reason);

  constructor(private readonly options: LakeOptions) {
    this.accessOf = accessFinder(options.access);
    setMaxListeners(0, this.ended.signal);
    if (options.signal?.aborted) this.onAbort();
    else options.signal?.addEventListener("abort", this.onAbort);
  }

  async resolveRoot(root: string): Promise<string> {
    const { bucket, prefix } = split(root);
    if (!/^[\w.-]+$/.test(bucket)) {
      throw new DeltaLineageError("usage", `${root} names no bucket.`, "Write it as s3://bucket/prefix.");
    }
    const page = await (await this.bucketOf(root)).send(listRequest(root, prefix, { "max-keys": "1" }));
    if (prefix !== "" && page.token === undefined && page.files.length + page.folders.length === 0) {
      throw new DeltaLineageError("not-found", `There is nothing under ${root}.`, "Check the prefix and its case.");
    }
    return root;
  }

  async list(folder: string, options: ListOptions = {}): Promise<Listing> {
    const { bucket: bucketName, prefix } = split(folder);
    const bucket = await this.bucketOf(folder);
    const listing = { folders: [] as Folder[], files: [] as StoredFile[] };
    // Directory buckets list in no order, and refuse StartAfter.
    let query: Record<string, string> =
      options.startAfter && !bucketName.endsWith("--x-s3") ? { "start-after": prefix + options.startAfter } : {};
    for (;;) {
      const { folders, files, token } = await bucket.send(listRequest(folder, prefix, query));
      for (const name of folders) listing.folders.push({ name, location: `${folder}/${name}` });
      for (const { name, stat } of files) {
        if (name !== "") listing.files.push(new S3File(bucket, name, `${folder}/${name}`, prefix + name, stat));
      }
      if (token === undefined || (await options.enough?.(listing))) return listing;
      query = { "continuation-token": token };
    }
  }

  close(): void {
    this.end(new Error("The storage was closed."));
  }

  private end(reason: unknown): void {
    this.options.signal?.removeEventListener("abort", this.onAbort);
    this.ended.abort(reason);
    for (const opening of this.connections.values())
      opening.then(({ identity }) => identity.close(reason)).catch(() => {});
  }

  private async bucketOf(location: string): Promise<S3Bucket> {
    const { signal } = this.ended;
    const access = this.accessOf(location) ?? {};
    signal.throwIfAborted();
    const { identity, buckets } = await getOrAdd(this.connections, JSON.stringify(access), async () => ({
      identity: new S3Identity(await settingsOf(access)),
      buckets: new Map<string, S3Bucket>(),
    }));
    signal.throwIfAborted();
    const { bucket } = split(location);
    return getOrAdd(buckets, bucket, () => new S3Bucket(bucket, identity, { ...this.options, signal }));
  }
}

class S3File implements StoredFile {
  constructor(
    private readonly bucket: S3Bucket,
    readonly name: string,
    readonly location: string,
    private readonly key: string,
    private readonly listed: FileStat,
  ) {}

  stat(): FileStat {
    return this.listed;
  }

  read(onChunk: (chunk: Uint8Array) => void): Promise<FileStat> {
    return this.bucket.send(readRequest(this.location, this.key, this.listed, onChunk));
  }
}
