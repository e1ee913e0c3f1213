import { pathBelow } from "../delta/discovery.js";
import { type PathFilter, pathFilter } from "../delta/path-filter.js";
import { unique } from "../model/collections.js";
import type { CrawlOptions } from "../model/crawl.js";
import { DeltaLineageError, hasCode } from "../model/errors.js";
import { isAtOrUnder, isS3, normalizeLocation } from "../model/location.js";
import type { Storage } from "../storage/storage.js";

export interface Root {
  readonly location: string;
  readonly filter: PathFilter;
}

/** Checks every root before the registry is touched, so that a wrong one changes nothing. */
export async function resolveRoots(storage: Storage, roots: readonly string[], options: CrawlOptions): Promise<Root[]> {
  if (roots.length === 0)
    throw new DeltaLineageError("usage", "There is nothing to crawl.", "Give a folder or an s3:// URL.");
  const locations: string[] = [];
  for (const root of roots) {
    const location = await storage.resolveRoot(root).catch((error: unknown) => {
      // A forbidden root may be one table among several, or allow only its log. Discovery finds out.
      if (hasCode(error, "access-denied") && isS3(normalizeLocation(root))) return normalizeLocation(root);
      throw error;
    });
    locations.push(location);
  }
  return unique(locations).map((location) => ({
    location,
    filter: pathFilter(location, options.include ?? [], options.exclude ?? []),
  }));
}

/** Whether the crawl answers for a table at `location`. */
export function inScope(roots: readonly Root[], location: string): boolean {
  return roots.some(
    (root) => isAtOrUnder(location, root.location) && root.filter.accepts(pathBelow(root.location, location)),
  );
}

export function sharesBucket(roots: readonly Root[], location: string): boolean {
  const bucketOf = (url: string): string => url.split("/", 3).join("/");
  return roots.some((root) => bucketOf(root.location) === bucketOf(location));
}
