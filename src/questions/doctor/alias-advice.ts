/** The aliases that `doctor` proposes. None may make a table its own source. */
import { getOrAdd, unique } from "../../core/collections.js";
import { foldersOf, isAtOrUnder, looksLikeLocation } from "../../core/location.js";
import { shellWord } from "../../core/shell-word.js";
import type { CatalogTable } from "../../lineage/catalog.js";
import type { Reader } from "../../registry/snapshots/read.js";
import type { Advice, UnresolvedName } from "./types.js";

const LINKS = `
  SELECT coalesce(source_table_id::VARCHAR, source_name) AS source, list(coalesce(target_table_id::VARCHAR, target_name)) AS targets
  FROM (
    SELECT source_table_id, source_name, target_table_id, NULL AS target_name FROM _derived.links
    UNION ALL
    SELECT source_table_id, source_name, target_table_id, target_name FROM _derived.object_edges)
  GROUP BY 1`;

/** Finds which of `tables` are among `readers`, or are fed by them over any number of steps. */
export async function downstreamFinder(
  reader: Reader,
): Promise<(readers: readonly number[], tables: readonly CatalogTable[]) => CatalogTable[]> {
  type Node = { readers: Node[]; walk: number };
  const nodes = new Map<string, Node>();
  const nodeOf = (key: string): Node => getOrAdd(nodes, key, () => ({ readers: [], walk: 0 }));
  for (const { source, targets } of await reader.all<{ source: string; targets: string[] }>(LINKS))
    nodeOf(source).readers = targets.map(nodeOf);
  let walk = 0;
  return (readers, tables) => {
    if (tables.length === 0) return [];
    walk++;
    const waiting = readers.map((id) => nodeOf(String(id)));
    for (let node = waiting.pop(); node; node = waiting.pop()) {
      if (node.walk === walk) continue;
      node.walk = walk;
      for (const next of node.readers) waiting.push(next);
    }
    return tables.filter(({ table_id }) => nodeOf(String(table_id)).walk === walk);
  };
}

export interface AliasAdvice {
  readonly advice: Advice[];
  /** One alias would place several names. */
  readonly isMount: boolean;
}

/** `circular` has the locations that a name must not be given. */
export function aliasAdvice(names: readonly UnresolvedName[], circular: ReadonlyMap<string, string[]>): AliasAdvice {
  const unsure = names.flatMap(({ name, commits, candidates }) => {
    const locations = candidates.map(({ location }) => location).filter((to) => !circular.get(name)?.includes(to));
    return locations.length > 0 ? [{ name, commits, locations }] : [];
  });
  if (unsure.length === 0) return { advice: [], isMount: false };
  const makesCycle = (prefix: string, target: string): boolean =>
    [...circular].some(([name, fed]) => isAtOrUnder(name, prefix) && fed.includes(target + name.slice(prefix.length)));
  const commands = unsure.flatMap(({ name, locations }) =>
    locations
      .slice(0, 2)
      .map((to) => `delta-lineage alias add ${aliasPair(name, to, makesCycle).map(shellWord).join(" ")}`),
  );
  const advice: Advice[] = [
    {
      action: "Say which table each of these names means. They are guesses, so run only those that are right.",
      commits: unsure.reduce((sum, name) => sum + name.commits, 0),
      tables: [],
      snippet: unique(commands).slice(0, 6).join("\n"),
      explains: "past",
    },
  ];
  return { advice, isMount: unique(commands).length < commands.length };
}

/** For a path, the prefixes before the folders that the two share, so that one alias covers a whole mount. */
function aliasPair(
  name: string,
  location: string,
  makesCycle: (prefix: string, target: string) => boolean,
): [string, string] {
  if (!looksLikeLocation(name)) return [name, location];
  const parent = (path: string): string => path.slice(0, path.lastIndexOf("/"));
  const sameEnd = foldersOf(name).at(-1) === foldersOf(location).at(-1);
  const hasParents = foldersOf(name).length > 1 && foldersOf(location).length > 1;
  return sameEnd && hasParents && !makesCycle(parent(name), parent(location))
    ? aliasPair(parent(name), parent(location), makesCycle)
    : [name, location];
}
