import type { Action, TextAction } from "../core/action.js";
import { idOf, idOfText, newHash } from "../core/content-id.js";
import { DeltaLineageError } from "../core/errors.js";
import type { Json, JsonObject } from "../core/json.js";
import type { FileStat, StoredFile } from "../storage/storage.js";
import { actionsOf, usualAdd } from "./actions.js";
import { CommitHasher, type Hashes, plainJson } from "./commit-hashes.js";
import { ContentError, JsonObjectStream } from "./json-objects.js";

export interface CommitSummary {
  readonly stat: FileStat;
  /** The first commitInfo, verbatim. It is not among the emitted actions. */
  readonly commitInfo: string | null;
  /** What JSON.parse gave for that, where it is at hand. */
  readonly parsedInfo?: Json;
  /** Tells commits apart, however they were saved. It is short, and leaves out all but the paths of files, so it is no proof. */
  readonly digest: number;
  readonly hashes: Hashes;
}

/** Sees a file as it is read. */
export interface Watcher {
  action?(action: Action): void;
  /** Comes before the object's actions. A usual add has no `value`. */
  object?(text: string, value?: JsonObject): void;
  bytes?(chunk: Uint8Array): void;
}

/** Streams a commit's actions. If it fails, those already emitted must be thrown away. */
export async function readCommit(
  file: StoredFile,
  emit: (action: Action) => void,
  watcher: Omit<Watcher, "bytes"> = {},
): Promise<CommitSummary> {
  const digest = new Digest();
  const hasher = new CommitHasher();
  let commitInfo: string | null = null;
  let parsedInfo: Json | undefined;
  const take = (action: Action): void => {
    digest.add(action);
    watcher.action?.(action);
    if (action.type === "text" && action.kind === "commitInfo" && commitInfo === null) commitInfo = action.text;
    else emit(action);
  };
  const stat = await readJsonActions(file, take, {
    bytes: (chunk) => hasher.addBytes(chunk),
    object(text, value) {
      hasher.addObject(value ? plainJson(text) : text);
      if (commitInfo === null) parsedInfo = value && loneInfo(text, value);
      watcher.object?.(text);
    },
  });
  return { stat, commitInfo, parsedInfo, digest: digest.finish(), hashes: hasher.finish() };
}

/** JSON.parse keeps the last of a repeated key, however it is spelled. */
function loneInfo(text: string, value: JsonObject): Json | undefined {
  const isLone = text.startsWith('{"commitInfo":') && !text.includes('commitInfo"', 14) && !text.includes("\\u");
  return isLone ? (value["commitInfo"] ?? undefined) : undefined;
}

/**
 * A hash of actions that white space and the spelling of escapes do not change. It is for telling tables apart, so it is
 * short and takes only the path of a file action. An edit is found by the hashes in commit-hashes.ts.
 */
export class Digest {
  private hash: ReturnType<typeof newHash> | undefined;
  private pending = "";

  add(action: TextAction | { readonly type: "file"; readonly kind: string; readonly path: string }): void {
    const text =
      action.type === "file"
        ? action.path
        : /\\[u/]/.test(action.text)
          ? action.text.replace(ESCAPE, plainEscape)
          : action.text;
    this.pending += action.kind + text;
    if (this.pending.length > 65_536) this.hash = (this.hash ?? newHash()).update(this.take());
  }

  finish(): number {
    return this.hash ? idOf(this.hash.update(this.take())) : idOfText(this.take());
  }

  private take(): string {
    const text = this.pending.replace(/\s+/g, "");
    this.pending = "";
    return text;
  }
}

const ESCAPE = /\\(?:u[\da-fA-F]{4}|.)/g;

function plainEscape(escaped: string): string {
  return escaped.length === 6
    ? String.fromCharCode(Number.parseInt(escaped.slice(2), 16))
    : escaped === "\\/"
      ? "/"
      : escaped;
}

export async function readJsonActions(
  file: StoredFile,
  emit: (action: Action) => void,
  watcher: Omit<Watcher, "action"> = {},
): Promise<FileStat> {
  let objects = 0;
  const stream = new JsonObjectStream(
    (value, text) => {
      objects++;
      watcher.object?.(text, value);
      actionsOf(value, text, emit);
    },
    (line) => {
      const add = usualAdd(line);
      if (add === null) return false;
      objects++;
      watcher.object?.(line);
      emit(add);
      return true;
    },
  );
  try {
    const stat = await file.read((chunk) => {
      watcher.bytes?.(chunk);
      stream.push(chunk);
    });
    stream.end();
    // No writer commits nothing, so this is a write or a copy that did not finish.
    if (objects === 0) throw new ContentError("it holds no action");
    return stat;
  } catch (error) {
    throw error instanceof ContentError ? badLogFile(file.location, error.message) : error;
  }
}

export function badLogFile(location: string, reason: string): DeltaLineageError {
  return new DeltaLineageError(
    "bad-log-file",
    `${location} cannot be read: ${reason}.`,
    "Restore the file from a backup or an earlier object version. Every crawl tries it again.",
  );
}
