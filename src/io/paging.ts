/** What the clients of catalog services share. */
import { isTimeout } from "../core/duration.js";
import { DeltaLineageError } from "../core/errors.js";

const MOST_ITEMS = 1_000_000;
const MOST_EMPTY_PAGES = 1000;

export interface Page<Item> {
  readonly items: readonly Item[];
  readonly next: string | null | undefined;
}

/** Only a missing token ends a listing: a page may be empty where the caller may see none of its items. */
export async function allPages<Item>(
  service: string,
  read: (token: string | undefined) => Promise<Page<Item>>,
): Promise<Item[]> {
  const [all, seen] = [[] as Item[], new Set<string>()];
  for (let token: string | undefined, empty = 0; ; ) {
    const { items, next } = await read(token);
    for (const item of items) all.push(item);
    if (!next) return all;
    empty = items.length === 0 ? empty + 1 : 0;
    if (seen.has(next) || empty > MOST_EMPTY_PAGES || all.length > MOST_ITEMS) {
      throw new DeltaLineageError(
        "storage-failed",
        `${service} gave pages without end.`,
        "Check any proxy or cache in front of it.",
      );
    }
    seen.add(next);
    token = next;
  }
}

export function requestMillis(seconds = 30): number {
  if (isTimeout(seconds)) return Math.ceil(seconds * 1000);
  throw new DeltaLineageError("usage", `A timeout of ${seconds} seconds is not possible.`, "Give a time up to a day.");
}
