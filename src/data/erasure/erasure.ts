/** Whether some values of a column are gone from every place that may hold them. */
import { compareText, groupBy, unique } from "../../core/collections.js";
import { DeltaLineageError } from "../../core/errors.js";
import { shellWord } from "../../core/shell-word.js";
import { counted } from "../../core/words.js";
import { unseenReaders } from "../../graph/blind-spots.js";
import { LineageGraph } from "../../graph/graph.js";
import { findSubject, type Subject } from "../../graph/lookup/subject.js";
import { sameColumn, shownColumn } from "../../graph/model.js";
import type { Reader } from "../../registry/snapshots/read.js";
import { isBucket } from "../../storage/options.js";
import { withSession } from "../session.js";
import { plainName } from "./column-names.js";
import { findCopies } from "./copies.js";
import { DataSearch } from "./data-search.js";
import { hasLeaves, type Inventory, takeInventory } from "./inventory.js";
import { isDistinctive } from "./mentions.js";
import { erasurePlan, type Searched } from "./plan.js";
import { searchRecords } from "./record-search.js";
import { borrowersOf, charWidths, foldersOf, unrecordedCaveats } from "./scope.js";
import { findSuspects, IN_SUSPECT, NO_SUSPECTS } from "./suspects.js";
import { allTables, copiedLeaves, everyLeaf, placeRow, soughtTables, type TableFacts } from "./tables.js";
import { ERASURE_STATES, type Erasure, type ErasureOptions, type ErasureRow } from "./types.js";
import { checkedValues, requireFit, Values } from "./values.js";

export async function erasure(
  reader: Reader,
  text: string,
  given: string | readonly string[],
  options: ErasureOptions,
): Promise<Erasure> {
  const texts = checkedValues(given);
  const graph = await LineageGraph.open(reader);
  const subject = await findColumn(graph, text);
  const name = plainName(subject.column);
  const copies = await findCopies(graph, subject, subject.column);
  const reached = [...copies.columns.keys()];
  const suspects = options.lineageOnly
    ? NO_SUSPECTS
    : await findSuspects(
        graph,
        subject,
        copies.columns,
        texts.some((text) => isDistinctive(text.trim())),
      );
  const ids = unique([...reached, ...suspects.columns.keys()]);

  const tables = await allTables(graph);
  const folders = foldersOf(tables, new Set([...ids, ...(await borrowersOf(reader, reached))]));
  const sought = await soughtTables(graph, unique([...folders.values()].flat()), copies.columns, suspects);
  const byId = new Map(sought.map((table) => [table.table_id, table]));
  const isCopy = ({ table_id }: TableFacts): boolean => copies.columns.has(table_id);
  const ofSubject = copiedLeaves(sought.filter(({ table_id }) => table_id === subject.node)).filter(({ column }) =>
    [name, shownColumn(subject.column)].some((each) => sameColumn(column, each)),
  );
  const types = unique(ofSubject.map(({ type }) => type));
  requireFit(texts, `${subject.name}.${name}`, types);
  const widths = await charWidths(reader, ids, unique(everyLeaf(sought).flatMap(({ path }) => path)));
  const values = new Values(texts, types, widths);

  return withSession(options, async (session) => {
    const tableFolders = new Set(tables.map(({ location }) => location));
    const searches = new Map<Inventory, DataSearch>();
    const sizes: (readonly number[])[] = [];
    for (const [location, there] of folders) {
      const [first, ...others] = there.flatMap(({ table_id }) => byId.get(table_id) ?? []);
      if (!first) continue;
      const inventory = await takeInventory(reader, session, location, [first, ...others], tableFolders);
      const search = new DataSearch(session, inventory, values);
      searches.set(inventory, search);
      sizes.push(await search.prepare());
    }
    const hasSuspects = everyLeaf(sought).some(({ isSuspect }) => isSuspect);
    session.admit(sizes.flat(), hasSuspects ? "add --lineage-only" : "give fewer values at a time");

    const parts: (readonly ErasureRow[])[] = [copies.unknown, await underived(reader, tables)];
    const searched: Searched[] = [];
    for (const [inventory, search] of searches) {
      const { finds, unknown } = await search.run();
      const isReached = inventory.tables.some(isCopy);
      searched.push({ ...inventory, finds: finds.filter(({ leaf }) => !leaf.isSuspect) });
      parts.push(finds.map(({ leaf, row }) => (leaf.isSuspect ? { ...row, detail: IN_SUSPECT } : row)));
      if (isReached) parts.push(inventory.doubts);
      if (isReached || inventory.tables.some(hasLeaves)) parts.push(unknown, inventory.unread);
    }
    for (const table of sought) {
      const { table_id, refusal } = table;
      const wanted = copies.columns.get(table_id)?.keys() ?? suspects.columns.get(table_id) ?? [];
      if (refusal !== null)
        parts.push(
          [...wanted].map((column) => placeRow(table, "unknown", refusal, { column_name: shownColumn(column) })),
        );
    }
    const logged = sought.filter((table) => isCopy(table) || hasLeaves(table));
    parts.push(await searchRecords(reader, session, { tables, searched, copies, values, sought: logged }));

    const gone = new Set(sought.filter((table) => isGone(table, searched)).map(({ table_id }) => table_id));
    const rows = withSuspectsSummed(parts.flat())
      .filter(({ state, table_id }) => state !== "unknown" || !gone.has(table_id ?? -1))
      .sort(inOrder);
    const isFound = rows.some(({ state }) => state !== "unknown");
    const read = sought.filter(({ refusal }) => refusal === null);
    return {
      verdict: isFound ? "found" : rows.length > 0 ? "unknown" : "erased",
      rows,
      searched: unique(
        [copiedLeaves, everyLeaf].flatMap((leavesOf) =>
          read.flatMap((table) => leavesOf([table]).map(({ column }) => `${table.table_name}.${column}`)),
        ),
      ),
      plan: await erasurePlan(reader, searched, copies, values, rows),
      caveats: [
        ...subject.caveats,
        ...(types.includes("VARCHAR")
          ? ["In data files, text matches only as a whole and in its own letter case."]
          : []),
        ...(await unrecordedCaveats(reader, options.lineageOnly ?? false)),
        `Copies are known as of the last crawl. ${await unseenReaders(reader)}`,
        ...([...folders.keys()].some(isBucket) ? [VERSIONED_BUCKETS] : []),
      ],
    };
  });
}

const VERSIONED_BUCKETS =
  "A bucket with versioning or replication keeps deleted objects, and those were not looked at.";

async function findColumn(graph: LineageGraph, text: string): Promise<Subject & { column: string }> {
  const example = "Give TABLE.column and then the value, such as customers.email ann@example.com.";
  const { column, ...subject } = await findSubject(graph, text).catch((error: unknown) => {
    // With the arguments swapped, the message would quote the value.
    if (!(error instanceof DeltaLineageError) || error.code !== "unknown-table") throw error;
    throw new DeltaLineageError(
      error.code,
      "The first argument names no table in the registry.",
      `${example} ${error.hint}`,
    );
  });
  if (column === null) throw new DeltaLineageError("usage", `${subject.name} is a table, not a column.`, example);
  if (subject.version !== null)
    throw new DeltaLineageError("usage", "An erasure always searches every version.", "Leave the version out.");
  return { ...subject, column };
}

/** A dropped table of which nothing is left can hold nothing, in any form. */
function isGone(table: TableFacts, folders: readonly Inventory[]): boolean {
  const own = folders.filter(({ tables }) => tables.some(({ table_id }) => table_id === table.table_id));
  const isBare = ({ listing, files }: Inventory): boolean =>
    listing.files.length + listing.logFiles.length + listing.unlisted.size + files.length === 0;
  return table.status !== "active" && own.every(isBare);
}

/** Nothing says that a suspect is a copy, so its rows may be someone else's. */
function withSuspectsSummed(rows: readonly ErasureRow[]): ErasureRow[] {
  const suspected = rows.filter(({ detail }) => detail === IN_SUSPECT);
  const summed = [...groupBy(suspected, (row) => `${row.table_id} ${row.column_name}`).values()].flatMap((own) =>
    own.slice(0, 1).map((row) => {
      const files = counted(unique(own.map(({ file }) => file)).length, "file");
      const ask = `delta-lineage erasure ${shellWord(`${row.table_name}.${row.column_name?.replace(/ \(dropped\)$/, "")}`)}`;
      const detail = `has the value in ${files}, but no lineage says whether it is a copy: if so, run \`${ask}\``;
      return { ...row, file: null, state: "unknown" as const, row_count: null, version: null, detail };
    }),
  );
  return [...rows.filter(({ detail }) => detail !== IN_SUSPECT), ...summed];
}

/** Any of these may be a reader. */
async function underived(reader: Reader, tables: readonly TableFacts[]): Promise<ErasureRow[]> {
  const ids = new Set(
    (await reader.all<{ table_id: number }>("SELECT table_id FROM _derived.backlog")).map((row) => row.table_id),
  );
  const detail = "some of its lineage could not be worked out, and `delta-lineage problems` says why";
  return tables.filter(({ table_id }) => ids.has(table_id)).map((table) => placeRow(table, "unknown", detail));
}

function inOrder(a: ErasureRow, b: ErasureRow): number {
  return (
    ERASURE_STATES.indexOf(a.state) - ERASURE_STATES.indexOf(b.state) ||
    compareText(a.table_name ?? "", b.table_name ?? "") ||
    (a.version ?? Number.MAX_SAFE_INTEGER) - (b.version ?? Number.MAX_SAFE_INTEGER) ||
    compareText(a.file ?? "", b.file ?? "") ||
    compareText(a.column_name ?? "", b.column_name ?? "")
  );
}
