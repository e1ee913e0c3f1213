import { decodePath, looksLikeLocation } from "../core/location.js";

/** Hexadecimal digits that stand for a value. Equal values give equal digits. */
export type Hasher = (value: string) => string;

/** One word in SQL, in a path and in a predicate. */
export function redactedText(value: string, hash: Hasher): string {
  return `redacted_${hash(value)}`;
}

const PARTITION = /^(.*?)(=|%3d)(.*)$/is;
const NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__";

/**
 * A data file's path without its partition values. In an absolute path, a `key=value` folder may be part of a table's
 * location, which lineage needs. It counts as a partition if only partitions follow it, or if `isColumn` knows its key.
 */
export function redactFilePath(path: string, hash: Hasher, isColumn: (key: string) => boolean = () => false): string {
  if (!PARTITION.test(path)) return path;
  const names = path.split("/");
  const file = names.pop() ?? "";
  const inside = !looksLikeLocation(path);
  return [...redactFolders(names, hash, (key) => inside || isColumn(key)), redactPartition(file, hash) ?? file].join(
    "/",
  );
}

/** A location that SQL, a stamp or a clone names. It may be a table, a partition of one, or a file or pattern in it. */
export function redactLocation(location: string, hash: Hasher): string {
  if (!PARTITION.test(location)) return location;
  const names = location.split("/");
  const end = names.findLastIndex((name) => PARTITION.test(name) || !/^$|[*?]|\.(?!db$)\w+$/.test(name)) + 1;
  return [...redactFolders(names.slice(0, end), hash, () => false), ...names.slice(end)].join("/");
}

function redactFolders(names: readonly string[], hash: Hasher, isColumn: (key: string) => boolean): string[] {
  const trailing = names.findLastIndex((name) => !PARTITION.test(name)) + 1;
  const first = names.findIndex((name, at) => {
    const key = PARTITION.exec(name)?.[1];
    return key !== undefined && (at >= trailing || isColumn(decodePath(key)));
  });
  // Where a writer did not escape a slash, the value goes on in the next folder.
  return names.map((name, at) =>
    first < 0 || at < first ? name : (redactPartition(name, hash) ?? redactedText(name, hash)),
  );
}

function redactPartition(name: string, hash: Hasher): string | null {
  const [, key, sign, value = ""] = PARTITION.exec(name) ?? [];
  if (key === undefined) return null;
  return value === "" || value === NULL_PARTITION ? name : `${key}${sign}${redactedText(decodePath(value), hash)}`;
}
