import type { LimitFunction } from "p-limit";
import { asInteger, asObject } from "../../core/json.js";
import { childOf, commonFolder } from "../../core/location.js";
import type { Problem } from "../../core/problem.js";
import { inRanges, mergeRanges, type Range, rangesOf } from "../../core/ranges.js";
import { type Offsets, readOffsets, readQueryId, readSourceFolder } from "../../delta/stream-checkpoint.js";
import type { Redactor } from "../../redaction/redactor.js";
import type { Storage, StoredFile } from "../../storage/storage.js";
import { isReadFailure, problemOf } from "./read-failure.js";
import { noFindings, type StreamCursor, type StreamFindings, type StreamState } from "./stream-state.js";

interface Batch extends Offsets {
  readonly batchId: number;
}

/** Archives streaming queries' offsets, which Spark deletes after 100 batches. */
export class StreamArchive {
  private found = noFindings();
  private readonly cursors: StreamState["cursors"];
  private readonly folders: StreamState["folders"];

  constructor(
    private readonly storage: Storage,
    private readonly limit: LimitFunction,
    private readonly redactor: Redactor,
    state: StreamState = { cursors: new Map(), folders: new Map() },
  ) {
    this.cursors = state.cursors;
    this.folders = state.folders;
  }

  locations(): string[] {
    return [...this.cursors.keys()];
  }

  locationsOf(queryIds: ReadonlySet<string>): string[] {
    return [...this.cursors.values()].flatMap(({ location, query_id }) => (queryIds.has(query_id) ? [location] : []));
  }

  queryIds(): string[] {
    return [...this.cursors.values()].map((cursor) => cursor.query_id);
  }

  /** Reads what is new in one checkpoint folder. */
  async read(location: string): Promise<Problem[]> {
    const problems: Problem[] = [];
    const attempt = async <Result>(file: string | null, work: () => Promise<Result>): Promise<Result | undefined> => {
      try {
        return await work();
      } catch (error) {
        if (!isReadFailure(error)) throw error;
        // Spark deletes old offsets all the time.
        if (error.code !== "not-found") problems.push(problemOf(error, null, file));
        return undefined;
      }
    };
    await attempt(null, async () => {
      const cursor = await this.identify(location);
      if (!cursor) return;
      const newest = cursor.batches.at(-1)?.[1] ?? -1;
      const folder = childOf(location, "offsets");
      const only = (name: string): boolean => Number(name) === newest || !inRanges(cursor.batches, Number(name));
      const { files, isSifted } = await this.limit(() => this.storage.list(folder, { only }));
      const unseen = numbered(files);
      const seen = unseen.get(newest)?.stat().tag === cursor.newest_tag ? cursor.batches : [];
      const listed = isSifted && seen !== cursor.batches && newest >= 0 ? numbered(await this.files(folder)) : unseen;
      const wanted = [...listed].filter(([batchId]) => !inRanges(seen, batchId));
      const read = await this.limit.map(wanted, ([batchId, file]) =>
        attempt(file.location, async (): Promise<Batch> => ({ ...(await readOffsets(file)), batchId })),
      );
      const batches = read.filter((batch) => batch !== undefined);
      await this.readFolders(cursor, batches);
      this.keep(cursor, seen, batches, listed);
    });
    return problems;
  }

  hasChanges(): boolean {
    return this.found.cursors.size + this.found.changes.length > 0;
  }

  takeChanges(): StreamFindings {
    const { found } = this;
    this.found = noFindings();
    return found;
  }

  /** A checkpoint that was deleted and started again is another query. */
  private async identify(location: string): Promise<StreamCursor | null> {
    const metadata = (await this.files(location)).find(({ name }) => name === "metadata");
    const known = this.cursors.get(location);
    if (!metadata) {
      if (this.cursors.delete(location)) this.found.cursors.set(location, null);
      return null;
    }
    const metadata_tag = metadata.stat().tag;
    if (known?.metadata_tag === metadata_tag) return known;
    return { location, query_id: await readQueryId(metadata), metadata_tag, batches: [], newest_tag: null };
  }

  private keep(
    cursor: StreamCursor,
    seen: readonly Range[],
    batches: readonly Batch[],
    listed: ReadonlyMap<number, StoredFile>,
  ): void {
    const { query_id } = cursor;
    for (const { batchId, plannedAt, sources } of batches) {
      const kept = Object.entries(sources).map(([source, offset]) => [source, this.redactor.offset(offset)]);
      this.found.offsets.push({
        query_id,
        batch_id: batchId,
        planned_at: plannedAt,
        sources: JSON.stringify(Object.fromEntries(kept)),
      });
    }
    const added = rangesOf(batches.map(({ batchId }) => batchId));
    if (added[0]) this.found.changes.push({ query_id, from_batch: added[0][0] });
    const all = mergeRanges([...seen, ...added]);
    const next = { ...cursor, batches: all, newest_tag: listed.get(all.at(-1)?.[1] ?? -1)?.stat().tag ?? null };
    if (JSON.stringify(next) !== JSON.stringify(this.cursors.get(cursor.location)))
      this.found.cursors.set(cursor.location, next);
    this.cursors.set(cursor.location, next);
  }

  /** A file source's offset is only a number. The paths are in its own log, under `sources`. */
  private async readFolders({ location, query_id }: StreamCursor, batches: readonly Batch[]): Promise<void> {
    const entries = new Map<string, Set<number>>();
    for (const [source, offset] of batches.flatMap(({ sources }) => Object.entries(sources))) {
      const entry = asInteger(asObject(offset)["logOffset"]);
      if (entry !== null && /^[\w-]+$/.test(source))
        entries.set(source, (entries.get(source) ?? new Set<number>()).add(entry));
    }
    for (const [source, wanted] of entries) {
      const files = [...numbered(await this.files(`${location}/sources/${source}`))].filter(([entry]) =>
        wanted.has(entry),
      );
      const key = `${query_id}/${source}`;
      const found = await this.limit.map(files, ([, file]) => readSourceFolder(file).catch(unlessTransient));
      const folders = [...found, this.folders.get(key)].filter((folder) => typeof folder === "string");
      const folder = folders.length > 0 ? folders.reduce(commonFolder) : undefined;
      if (folder === undefined || folder === this.folders.get(key)) continue;
      this.folders.set(key, folder);
      this.found.folders.push({ query_id, source, folder });
      this.found.changes.push({ query_id, from_batch: 0 });
    }
  }

  private async files(folder: string): Promise<readonly StoredFile[]> {
    return (await this.limit(() => this.storage.list(folder))).files;
  }
}

/** Other entries can name the folder, so one that is gone or too large is no loss. */
function unlessTransient(error: unknown): null {
  if (isReadFailure(error) && (error.code === "not-found" || error.code === "bad-log-file")) return null;
  throw error;
}

function numbered(files: readonly StoredFile[]): Map<number, StoredFile> {
  return new Map(
    files
      .filter(({ name }) => /^\d{1,15}(?:\.compact)?$/.test(name))
      .map((file) => [Number.parseInt(file.name, 10), file]),
  );
}
