import type { VersionChoice, VersionName } from "../core/answers.js";
import type { Description, Matches, SearchOptions } from "../questions/search/types.js";
import { pointArgument } from "../graph/lookup/arguments.js";
import type { Read } from "./lineage-questions.js";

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
