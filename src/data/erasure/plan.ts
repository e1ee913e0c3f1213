/** The steps that finish an erasure, in Spark SQL. */
import { addIfNew, getOrAdd, groupBy, unique } from "../../core/collections.js";
import { isAtOrUnder } from "../../core/location.js";
import { counted, oneOf } from "../../core/words.js";
import type { NodeId } from "../../graph/model.js";
import { loadTargets } from "../../questions/taint/repair/statements.js";
import type { Reader } from "../../registry/snapshots/read.js";
import { isSafeToRun, quotedText } from "../../sql/quote.js";
import type { Copies } from "./copies.js";
import type { Find } from "./data-search.js";
import { isHiddenPath } from "./folder.js";
import type { Inventory } from "./inventory.js";
import { sparkMatchSql } from "./leaves.js";
import { EMPTY_FOLDER } from "./log-search.js";
import type { SoughtTable } from "./tables.js";
import type { ErasureRow, ErasureStep } from "./types.js";
import { bytesOf, type Values } from "./values.js";

export interface Searched extends Inventory {
  readonly finds: readonly Find[];
}

const SPARK_TYPES: Readonly<Record<string, string>> = {
  VARCHAR: "STRING",
  TIMESTAMPTZ: "TIMESTAMP",
  TIMESTAMP: "TIMESTAMP_NTZ",
};
const RETENTION_CHECK = "SET spark.databricks.delta.retentionDurationCheck.enabled";

export async function erasurePlan(
  reader: Reader,
  searched: readonly Searched[],
  { sources, origins }: Copies,
  values: Values,
  rows: readonly ErasureRow[],
): Promise<ErasureStep[]> {
  const folders = upstreamFirst(searched, sources);
  const targets = await loadTargets(
    reader,
    folders.flatMap(({ current }) => current?.table_id ?? []),
  );
  const plan = new Plan(folders, values, (table) => targets.get(table.table_id)?.name ?? "");
  const deletes = folders.flatMap((folder) => plan.deletes(folder));
  const purges = folders.flatMap((folder) => plan.purge(folder));
  const steps = [...plan.viewSteps(), ...deletes, ...purges, ...plan.removals(), ...leftovers(folders, rows)];
  if (deletes.length === 0 || origins.size === 0) return steps;
  return [
    byHand(null, `Erase the value in ${oneOf([...origins], 10, "and")} first, or the next load may bring it back.`),
    ...steps,
  ];
}

/** In a cycle, the table that was met first goes last. */
function upstreamFirst(folders: readonly Searched[], sources: Copies["sources"]): Searched[] {
  const order: NodeId[] = [];
  const seen = new Set<NodeId>();
  const visit = (node: NodeId): void => {
    if (!addIfNew(seen, node)) return;
    for (const source of sources.get(node) ?? []) visit(source);
    order.push(node);
  };
  for (const { tables } of folders) visit(tables[0].table_id);
  const places = new Map(order.map((node, at) => [node, at]));
  const placeOf = ({ tables }: Searched): number => places.get(tables[0].table_id) ?? 0;
  return folders.toSorted((a, b) => placeOf(a) - placeOf(b));
}

class Plan {
  private readonly views = new Map<string, string>();
  private readonly rewritten = new Set<Searched>();

  constructor(
    private readonly folders: readonly Searched[],
    private readonly values: Values,
    private readonly nameOf: (table: SoughtTable) => string,
  ) {}

  viewSteps(): ErasureStep[] {
    return [...this.views].map(([type, view], at) => {
      const rows = [...this.values.of(type)].map(
        (value) =>
          `(${literal(type === "TIMESTAMPTZ" ? `${value}Z` : type === "BLOB" ? bytesOf(value).toString("hex") : value)})`,
      );
      const text =
        at === 0
          ? "Name the values. Each DELETE below is written as a MERGE from this view, because a DELETE FROM would put them in the log again, as its predicate."
          : "Name them for columns of another type.";
      const cast = type === "BLOB" ? "unhex(col1)" : `CAST(col1 AS ${SPARK_TYPES[type] ?? type})`;
      const sql = `CREATE OR REPLACE TEMPORARY VIEW ${view} AS SELECT ${cast} AS value FROM VALUES ${rows.join(", ")};`;
      return { table_name: null, text, sql };
    });
  }

  deletes(folder: Searched): ErasureStep[] {
    const { current: table, finds } = folder;
    const live = groupBy(
      finds.filter(({ row }) => row.state === "live"),
      ({ leaf }) => leaf,
    );
    if (!table || live.size === 0) return [];
    this.rewritten.add(folder);
    const steps = [...live].map(([leaf, own]) => {
      const isCounted = own.every(({ row }) => row.row_count !== null);
      const count = isCounted
        ? counted(
            own.reduce((sum, { row }) => sum + (row.row_count ?? 0), 0),
            "row",
          )
        : "the rows";
      const warning =
        leaf.doubt === null ? "" : ` Warning: look at the rows first. The column may not be a copy: ${leaf.doubt}.`;
      const text = `DELETE ${count} of ${table.table_name}, by ${leaf.column}.${warning}`;
      if (leaf.type === "JSON") return byHand(table, `${text} The value's position in it differs from row to row.`);
      const view = getOrAdd(
        this.views,
        leaf.type,
        () => `erased_values${this.views.size === 0 ? "" : `_${this.views.size + 1}`}`,
      );
      const on = sparkMatchSql(leaf, "t", "erased.value");
      return step(
        table,
        text,
        `MERGE INTO ${this.nameOf(table)} t USING ${view} erased ON ${on} WHEN MATCHED THEN DELETE`,
      );
    });
    return this.allowingRemoval(table, steps);
  }

  private allowingRemoval(table: SoughtTable, steps: ErasureStep[]): ErasureStep[] {
    if (!isOn(table, "delta.appendOnly")) return steps;
    const set = (value: boolean): string =>
      `ALTER TABLE ${this.nameOf(table)} SET TBLPROPERTIES ('delta.appendOnly' = '${value}')`;
    return [
      step(table, `${table.table_name} is append-only, so turn that off first.`, set(false)),
      ...steps,
      step(table, "Make it append-only again.", set(true)),
    ];
  }

  purge(folder: Searched): ErasureStep[] {
    const { current: table, finds, live } = folder;
    if (!table) return [];
    const hides =
      isOn(table, "delta.enableDeletionVectors") || [...live.values()].some(({ vectorId }) => vectorId !== null);
    if (!finds.some(({ row }) => row.state === "hidden") && !(hides && this.rewritten.has(folder))) return [];
    this.rewritten.add(folder);
    const text = `Rewrite the files of ${table.table_name} in which a deletion vector or a dropped column only hides the value.`;
    return [step(table, text, `REORG TABLE ${this.nameOf(table)} APPLY (PURGE)`)];
  }

  /** Comes after every rewrite, since a shallow clone reads its source's files until then. */
  removals(): ErasureStep[] {
    const finds = this.folders.flatMap((folder) => folder.finds);
    const held = new Set(finds.map(({ file }) => file.location));
    const byOwner = groupBy(finds, ({ file }) => this.ownerOf(file.location));
    const emptied = this.folders.filter((folder) => this.rewritten.has(folder) || byOwner.has(folder));
    const vacuums: ErasureStep[] = [];
    const manual: ErasureStep[] = [];
    const remove = (table: SoughtTable | null, why: string, own: readonly Find[]): void => {
      const files = unique(own.map(({ file }) => file.location));
      if (files.length > 0)
        manual.push({ ...byHand(table, `Delete ${counted(files.length, "file")}, since ${why}:`), files });
    };
    for (const folder of emptied) {
      const { current: table, tables, listing } = folder;
      const own = byOwner.get(folder) ?? [];
      const nested = listing.nested.filter((path) => !isHiddenPath(path));
      if (!table) remove(tables[0], "no table is left there to vacuum", own);
      else if (nested.length > 0) {
        const risk = `a VACUUM of ${table.table_name} would also delete the table or checkpoint in ${oneOf(nested, 3, "and")}`;
        manual.push(byHand(table, `Move the nested folders elsewhere, and then vacuum with no retention: ${risk}.`));
      } else {
        const feed = isOn(table, "delta.enableChangeDataFeed")
          ? ", and its change data, where a DELETE writes the rows once more"
          : "";
        vacuums.push(
          step(
            table,
            `Remove the old files of ${table.table_name}${feed}.`,
            `VACUUM ${this.nameOf(table)} RETAIN 0 HOURS`,
          ),
        );
      }
      if (table)
        remove(
          table,
          "VACUUM passes over names that start with a dot or an underscore",
          own.filter(({ file }) => isHiddenPath(file.path ?? "")),
        );
    }
    remove(
      null,
      "a shallow clone cannot vacuum what it borrows. If a table still uses them, erase the value in that table instead",
      byOwner.get(undefined) ?? [],
    );

    const detachments = this.folders.flatMap((clone) => this.detach(clone, emptied, held));
    if (vacuums.length === 0) return [...detachments, ...manual];
    const warning =
      "Warning: a VACUUM with no retention cannot be undone. It ends time travel, RESTORE and the change feed for all older versions, breaks shallow clones that were not crawled, and can corrupt a table that is being written. Stop its writers, and let its streams catch up. Or leave this out, and run a plain VACUUM once the table's retention has passed.";
    return [
      ...detachments,
      { table_name: null, text: warning, sql: `${RETENTION_CHECK} = false;` },
      ...vacuums,
      { table_name: null, text: "Turn the retention check on again.", sql: `${RETENTION_CHECK} = true;` },
      ...manual,
    ];
  }

  /** A clone breaks if it still reads a file that its source removes, whether or not that holds the value. */
  private detach(clone: Searched, emptied: readonly Searched[], held: ReadonlySet<string>): ErasureStep[] {
    const { current: table, live, finds } = clone;
    const replaced = new Set(finds.map(({ file }) => file.location));
    const lenders = [...live.keys()].flatMap((file) => {
      const owner = replaced.has(file) ? undefined : this.ownerOf(file);
      if (!owner || owner === clone || !emptied.includes(owner)) return [];
      const own = owner.live.get(file);
      const mayBePurged = this.rewritten.has(owner) && (own?.vectorId !== null || owner.tables[0].hasDroppedColumns);
      return !own || held.has(file) || mayBePurged ? [owner.tables[0].table_name] : [];
    });
    if (!table || lenders.length === 0) return [];
    const name = this.nameOf(table);
    const text = `${table.table_name} is a shallow clone that reads files which ${oneOf(unique(lenders), 3, "and")} is about to remove, so give it files of its own.`;
    return this.allowingRemoval(table, [step(table, text, `INSERT OVERWRITE ${name} SELECT * FROM ${name}`)]);
  }

  private ownerOf(file: string): Searched | undefined {
    const above = this.folders.filter(({ location }) => isAtOrUnder(file, location));
    return above.toSorted((a, b) => b.location.length - a.location.length)[0];
  }
}

function leftovers(folders: readonly Searched[], rows: readonly ErasureRow[]): ErasureStep[] {
  const files = unique(rows.flatMap(({ detail, file }) => (detail === EMPTY_FOLDER && file) || []));
  const logged = rows.filter(({ state, detail }) => state === "log" && detail !== EMPTY_FOLDER);
  const logs = unique(logged.flatMap(({ table_name }) => table_name ?? [])).map((name) => {
    const { properties } = folders.find(({ current }) => current?.table_name === name)?.current ?? {};
    const retention = properties?.["delta.logRetentionDuration"];
    return typeof retention === "string" ? `${name} (${retention})` : name;
  });
  const log = `No statement cleans a log. The value stays in that of ${oneOf(logs, 10, "and")} until a checkpoint is written after delta.logRetentionDuration (30 days unless set). Checkpoints keep a removed file's entry for delta.deletedFileRetentionDuration (7 days). Ask again then.`;
  const registry =
    "Nothing takes a value out of this registry, although `prune --file-actions` drops old partition values. Crawl with --redact into a new file, import again, and delete this one with its backups and exports. Commits that have expired from the lake are lost with it.";
  return [
    ...(files.length > 0
      ? [{ ...byHand(null, `Remove ${counted(files.length, "empty partition folder")}:`), files }]
      : []),
    ...(logs.length > 0 ? [byHand(null, log)] : []),
    ...(rows.some(({ state }) => state === "registry") ? [byHand(null, registry)] : []),
  ];
}

function isOn({ properties }: SoughtTable, key: string): boolean {
  const value = properties[key];
  return typeof value === "string" && value.toLowerCase() === "true";
}

/** What a shell or Spark would act on, even in quotes, is written as an escape. */
function literal(value: string): string {
  const escaped = (sign: string): string => `\\u${sign.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return quotedText(value).replace(/\$(?=\{)|;|[^ -~]/g, (sign) =>
    sign > "~" && isSafeToRun(sign) ? sign : escaped(sign),
  );
}

function step(table: SoughtTable, text: string, sql: string): ErasureStep {
  if (isSafeToRun(sql)) return { table_name: table.table_name, text, sql: `${sql};` };
  return byHand(table, `${text} A name in the statement cannot be written safely.`);
}

function byHand(table: { readonly table_name: string | null } | null, text: string): ErasureStep {
  return { table_name: table?.table_name ?? null, text, sql: null };
}
