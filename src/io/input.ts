/** The files that an import reads. */
import { readdir, realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import { compareText } from "../core/collections.js";
import { DeltaLineageError } from "../core/errors.js";
import { unreadable } from "./text-input.js";

export { inputName, MB, readText } from "./text-input.js";

const MAX_FILES = 100_000;

export interface FileSearch {
  /** Whether to pass over a file or folder of this name. The default is hidden ones and node_modules. */
  readonly skip?: (name: string) => boolean;
}

/**
 * Each path that is no folder, and the files below each folder that end in one of `extensions` (such as ".sql", in any case,
 * gzipped too), in the order of their names. A file comes once, however many ways lead to it.
 */
export async function filesUnder(
  paths: readonly string[],
  extensions: readonly string[],
  { skip = (name) => name.startsWith(".") || name === "node_modules" }: FileSearch = {},
): Promise<string[]> {
  const endings = extensions.map((extension) => extension.toLowerCase().replace(/^\.?/, "."));
  const wanted = (name: string): boolean =>
    endings.some((ending) => name.toLowerCase().replace(/\.gz$/, "").endsWith(ending));
  const files: string[] = [];
  const seen = new Set<string>();
  const visit = async (path: string, isFolder: boolean): Promise<void> => {
    // A pipe has no real path.
    const real = await realpath(path).catch(() => path);
    if (seen.has(real)) return;
    seen.add(real);
    if (!isFolder) {
      if (files.push(path) <= MAX_FILES) return;
      throw new DeltaLineageError("bad-input", "There are more than 100,000 files.", "Give fewer folders at a time.");
    }
    const entries = await readdir(path, { withFileTypes: true }).catch(failOn(path));
    for (const entry of entries.sort((a, b) => compareText(a.name, b.name))) {
      if (skip(entry.name)) continue;
      const child = join(path, entry.name);
      const kind = entry.isSymbolicLink() ? await stat(child).catch(() => null) : entry;
      if (kind?.isDirectory() || (kind?.isFile() && wanted(entry.name))) await visit(child, kind.isDirectory());
    }
  };
  for (const path of paths) await visit(path, path !== "-" && (await stat(path).catch(failOn(path))).isDirectory());
  return files;
}

function failOn(path: string): (error: unknown) => never {
  return (error) => {
    throw unreadable(path, error);
  };
}
