import type { VersionChoice, VersionName } from "../core/answers.js";
import { pointArgument } from "../graph/lookup/arguments.js";
import type { Description } from "../questions/describe/types.js";
import type { Matches, SearchOptions } from "../questions/search/types.js";
import type { Read } from "../registry/snapshots/reader.js";

export interface Browsing {
  /** What a table or other object is, with its columns at a version. `table` may end in `@v2`. */
  describe(table: string, version?: VersionName | VersionChoice): Promise<Description>;
  /** The tables, other objects, columns, jobs and users that match some words or `table.column`, the best first. */
  search(text: string, options?: SearchOptions): Promise<Matches>;
}

export function browsing(read: Read): Browsing {
  return {
    describe: async (table, version = {}) => {
      const point = pointArgument(table, typeof version === "object" ? version : { version });
      return read(async (reader) => (await import("../questions/describe/query.js")).describe(reader, point));
    },
    search: (text, options = {}) =>
      read(async (reader) => (await import("../questions/search/query.js")).search(reader, text, options)),
  };
}
