import type { VersionChoice, VersionName } from "../model/answers.js";
import type { Description, Matches, SearchOptions } from "../model/browsing.js";
import { pointArgument } from "../query/arguments.js";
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
      return read(async (reader) => (await import("../query/describe.js")).describe(reader, point));
    },
    search: (text, options = {}) =>
      read(async (reader) => (await import("../query/search.js")).search(reader, text, options)),
  };
}
