import type { Span, Star } from "../syntax/ast.js";
import { type Context, noteNamed, type Scope, spend } from "./context.js";
import { findIn, resolve, sourcesNamed, unknownColumn } from "./names.js";
import { type Column, column, lookUp, type Slot, wildcard, without } from "./relation.js";
import { structOf } from "./struct.js";
import { computed, fieldNames, fieldOf, gap, through, type Value } from "./value.js";

/** The columns of `*`, `t.*` or `struct.*`, after EXCEPT, REPLACE and RENAME. */
export function expandStar(
  context: Context,
  scope: Scope,
  star: Star & Span,
  replacements: readonly Column[],
): readonly Slot[] {
  let slots = listed(context, scope, star);
  spend(context, slots.length * (1 + star.rename.length + star.except.filter((path) => path.length > 1).length));
  const dropped: string[] = [];
  for (const path of star.except) {
    const isQualified = path.length > 1 && sourcesNamed(scope, path.slice(0, 1)).length > 0;
    const [name = "", ...fields] = isQualified ? path.slice(1) : path;
    const from = isQualified ? sourcesNamed(scope, path.slice(0, 1)).flatMap((source) => source.slots) : slots;
    const { columns, wildcards } = lookUp(from, name);
    const left = columns[0]?.value ?? (wildcards.length === 1 ? wildcards[0]?.column(name) : undefined);
    if (left) noteNamed(context, fields.reduce(fieldOf, left));
    if (fields.length > 0) {
      const struct = findIn(context, slots, [name], star.from);
      if (struct) slots = replaced(slots, name, column(name, withoutField(struct, fields)), star.from);
    } else if (isQualified) {
      const own = new Set(from);
      slots = slots.flatMap((slot) => (own.has(slot) ? without([slot], [name]) : [slot]));
    } else dropped.push(name);
  }
  if (dropped.length > 0) slots = without(slots, dropped);
  if (replacements.length > 0) slots = replaceColumns(context, slots, replacements, star.from);
  for (const { name, to } of star.rename) {
    const value = findIn(context, slots, [name], star.from) ?? gap(unknownColumn(name, star.from));
    slots = replaced(slots, name, column(to, value), star.from);
  }
  return slots;
}

function listed(context: Context, scope: Scope, { qualifier, from }: Star & Span): readonly Slot[] {
  if (qualifier.length === 0) return scope.slots;
  for (let level: Scope | null = scope; level !== null; level = level.outer) {
    const sources = sourcesNamed(level, qualifier);
    if (sources.length > 0) return sources.flatMap((source) => source.slots);
  }
  const struct = resolve(context, scope, { parts: qualifier, at: from, isQuoted: true }, null);
  return fieldsAsSlots(struct, qualifier.join("."), from);
}

/** A struct's fields as columns. */
export function fieldsAsSlots(struct: Value, label: string, at: number): Slot[] {
  const names = fieldNames(struct);
  if (names) return names.map((name) => column(name, fieldOf(struct, name)));
  const detail = `the fields of ${label} are unknown, so the columns made from them cannot be listed. Name them, or supply the schema.`;
  const finding = struct.kind === "gap" ? struct.finding : ({ code: "unknown-schema", at, detail } as const);
  const whole = computed(through("transformation", [struct]));
  return [{ ...wildcard(label, finding, (name) => fieldOf(struct, name)), whole }];
}

function withoutField(struct: Value, [name = "", ...deeper]: readonly string[]): Value {
  const members = fieldNames(struct)?.flatMap((field) => {
    if (field.toLowerCase() !== name.toLowerCase()) return [{ name: field, value: fieldOf(struct, field) }];
    return deeper.length > 0 ? [{ name: field, value: withoutField(fieldOf(struct, field), deeper) }] : [];
  });
  if (!members) return computed(through("transformation", [struct]), true);
  return structOf(members);
}

/** Puts each replacement in the place of the column that has its name. */
export function replaceColumns(
  context: Context,
  slots: readonly Slot[],
  replacements: readonly Column[],
  at: number,
): readonly Slot[] {
  const known = new Map<Slot | undefined, Column>(
    replacements.map((one) => [lookUp(slots, one.name ?? "").columns[0], one]),
  );
  let result: readonly Slot[] = slots.map((slot) => known.get(slot) ?? slot);
  for (const one of replacements.filter(({ name }) => lookUp(slots, name ?? "").columns.length === 0)) {
    spend(context, result.length);
    result = replaced(result, one.name ?? "", one, at);
  }
  return result;
}

function replaced(slots: readonly Slot[], name: string, replacement: Column, at: number): readonly Slot[] {
  const { columns, wildcards } = lookUp(slots, name);
  if (columns.length > 0) return slots.map((slot) => (slot === columns[0] ? replacement : slot));
  const [open] = wildcards;
  // It is somewhere among unknown columns: an empty wildcard after it keeps it from having a position.
  const finding = open?.finding ?? unknownColumn(name, at);
  const rest = without(slots, [name]);
  const after = rest.findLastIndex((slot) => slot.kind === "wildcard");
  const marker = { ...wildcard(open?.label ?? name, finding), isEmpty: true };
  return open ? rest.toSpliced(after + 1, 0, replacement, marker) : [...rest, column(replacement.name, gap(finding))];
}
