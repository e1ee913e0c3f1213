import type { Transformation } from "../../core/sql-lineage.js";
import type { Finding } from "../problems.js";
import type { Span } from "../syntax/ast.js";
import type { Text } from "./text.js";
import { gap, type Value } from "./value.js";

export interface Column {
  readonly kind: "column";
  /** Null for an expression with no alias; `span` then gives its text. */
  readonly name: string | null;
  readonly value: Value;
  readonly span?: Span;
  /** How an outer query can refer to an expression that has no alias. */
  readonly engineName?: string | null;
  /** From `explode` with no alias, which for a map gives two columns in its place: `key` and `value`. */
  readonly mayBePair?: boolean;
}

/** Any number of columns that cannot be listed, as in `*` over a table whose schema is unknown. */
export interface Wildcard {
  readonly kind: "wildcard";
  /** Wildcards of one origin stand for the same columns in the same order, before `except`. */
  readonly origin: object;
  readonly label: string;
  /** Why the columns cannot be listed. */
  readonly finding: Finding;
  /** Lower-case names that it does not hold. */
  readonly except: ReadonlySet<string>;
  /** Lower-case names that the script shows it to hold. */
  readonly seen: Set<string>;
  /** It holds no column, and only marks that its neighbours have no known position. */
  readonly isEmpty?: boolean;
  /** What each of its columns comes from, whichever it is: the struct whose fields they are. */
  readonly whole?: Value;
  /** The column of that name, given that there is one. */
  readonly column: (name: string) => Value;
}

export type Slot = Column | Wildcard;

interface RowUse {
  readonly value: Value;
  readonly transformation: Transformation;
  readonly text: Text | null;
  /** DISTINCT groups by every column, which is worth an edge only for a column that has no other. */
  readonly weak?: boolean;
}

/** What decides which rows there are. Like values, rows form a graph. */
export interface Rows {
  readonly read: number | null;
  readonly uses: RowUse[];
  readonly parents: Rows[];
}

export interface Relation {
  readonly slots: readonly Slot[];
  readonly rows: Rows;
}

export function newRows(...parents: Rows[]): Rows {
  return { read: null, uses: [], parents };
}

export function column(name: string | null, value: Value): Column {
  return { kind: "column", name, value };
}

export function wildcard(
  label: string,
  finding: Finding,
  find: (name: string) => Value = () => gap(finding),
): Wildcard {
  return { kind: "wildcard", origin: {}, label, finding, except: new Set(), seen: new Set(), column: find };
}

export function isColumn(slot: Slot): slot is Column {
  return slot.kind === "column";
}

/** Takes `name` from a wildcard that is the only place it can come from. */
export function claim(from: Wildcard, name: string): Value {
  from.seen.add(name.toLowerCase());
  return from.column(name);
}

/** What a slot as a whole depends on. */
export function valueOf(slot: Slot): Value {
  return slot.kind === "column" ? slot.value : gap(slot.finding);
}

export function without(slots: readonly Slot[], names: readonly string[]): Slot[] {
  const dropped = new Set(names.map((name) => name.toLowerCase()));
  return slots.flatMap((slot): Slot[] => {
    if (slot.kind === "wildcard") return [{ ...slot, except: new Set([...slot.except, ...dropped]) }];
    return slot.name !== null && dropped.has(slot.name.toLowerCase()) ? [] : [slot];
  });
}

/**
 * The column at each of `width` positions. Around wildcards, only the columns before the first and after the last
 * have a known position; the others are gaps. Without wildcards the result has one column for each slot.
 */
export function positions(slots: readonly Slot[], width: number): Column[] {
  const first = slots.findIndex((slot) => slot.kind === "wildcard");
  const unknown = slots[first];
  if (unknown?.kind !== "wildcard") {
    const columns = slots.filter(isColumn);
    const hasPair = columns.length + 1 === width && columns.filter((one) => one.mayBePair).length === 1;
    return hasPair ? columns.flatMap((one) => (one.mayBePair ? [one, one] : [one])) : columns;
  }
  const head = slots.slice(0, first).filter(isColumn);
  const tail = slots.slice(slots.findLastIndex((slot) => slot.kind === "wildcard") + 1).filter(isColumn);
  const middle = Math.max(0, width - head.length - tail.length);
  const isAlone = head.length + tail.length + 1 === slots.length;
  const gaps = Array.from({ length: middle }, () => column(null, (isAlone && unknown.whole) || valueOf(unknown)));
  return head.length + tail.length > width ? [...head, column(null, valueOf(unknown))] : [...head, ...gaps, ...tail];
}

/** Gives the first columns new names, as `t (a, b)` does. */
export function renamed(slots: readonly Slot[], names: readonly string[]): readonly Slot[] {
  if (names.length === 0) return slots;
  const columns = positions(slots, names.length);
  return columns.map((old, index) => column(names[index] ?? old.name, old.value));
}

interface Index {
  count: number;
  readonly columns: Map<string, Column[]>;
  readonly wildcards: Wildcard[];
  readonly pairs: Column[];
}

const indexes = new WeakMap<readonly Slot[], Index>();

/** The columns called `name`, and the wildcards that might hold one. `slots` may grow between calls. */
export function lookUp(slots: readonly Slot[], name: string): { columns: readonly Column[]; wildcards: Wildcard[] } {
  const index: Index = indexes.get(slots) ?? { count: 0, columns: new Map(), wildcards: [], pairs: [] };
  indexes.set(slots, index);
  for (; index.count < slots.length; index.count++) {
    const slot = slots[index.count];
    if (slot?.kind === "wildcard") {
      if (!slot.isEmpty) index.wildcards.push(slot);
    } else if (slot) {
      const own = (slot.name ?? slot.engineName)?.toLowerCase();
      if (!own) continue;
      const same = index.columns.get(own);
      if (same) same.push(slot);
      else index.columns.set(own, [slot]);
      if (slot.mayBePair) index.pairs.push(slot);
    }
  }
  const key = name.toLowerCase();
  // Snowflake's `$2` is the second column.
  const numbered = key.startsWith("$") && index.wildcards.length === 0 ? slots[Number(key.slice(1)) - 1] : undefined;
  if (numbered?.kind === "column") return { columns: [numbered], wildcards: [] };
  const pairs =
    (key === "key" || key === "value") && !index.wildcards.some((open) => open.seen.has(key)) ? index.pairs : [];
  return {
    columns: index.columns.get(key) ?? pairs,
    wildcards: index.wildcards.filter((open) => !open.except.has(key)),
  };
}
