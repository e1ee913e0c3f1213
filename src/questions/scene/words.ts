/** The words and rows of a scene, which the page and its download share. */
import { bareName } from "../../core/object-types.js";
import { visible } from "../../core/visible.js";
import { counted, grouped } from "../../core/words.js";
import type { NodeName, Runs, SceneColumn, SceneEdge, SceneNode, Side } from "./types.js";

export const MOST_ROWS = 12;

export function kindText({ type, id }: NodeName): string {
  return type === "table" ? (id === null ? "external table" : "Delta table") : type === "api" ? "API" : type;
}

export function nameText({ name, type }: NodeName): string {
  return visible(bareName(name, type));
}

/** An ellipsis stands for runs with gaps between them. */
function runsText({ first, last, ranges }: Runs): string {
  return first === last ? `v${first}` : `v${first}${ranges.length > 1 ? "…" : "–"}${last}`;
}

export function versionText({ runs, version }: SceneNode): string | null {
  return runs ? runsText(runs) : version === null ? null : `v${version}`;
}

export function unknownText({ unknown_sources: unknown }: SceneNode): string | null {
  return unknown && (unknown === "all" ? "sources unknown" : "some sources unknown");
}

export function neighboursText(count: number, side: Side): string {
  return counted(count, side === "upstream" ? "source" : "reader");
}

export function foldText(count: number): string {
  return `${grouped(count)} more`;
}

/** Which version fed which, or else what tells of the edge. */
export function edgeText({ read, written, certainty, is_mixed, evidence }: SceneEdge, isBackward = false): string {
  if (!read && !written) return evidence;
  const from = read ? runsText(read) : certainty === "unknown" && !is_mixed ? "unknown" : "";
  const to = written ? runsText(written) : "";
  return (isBackward ? `${to} ← ${from}` : `${from} → ${to}`).trim();
}

export function edgeNotes({ status, certainty, is_mixed, flows }: SceneEdge): string[] {
  const hasColumns = flows.some(({ kind }) => kind === "direct" || kind === "indirect");
  return [
    ...(is_mixed ? [`some ${certainty}`] : []),
    ...(status === "stopped" ? ["stopped"] : []),
    ...(flows.some(({ kind }) => kind === "unknown") ? [hasColumns ? "some columns unknown" : "columns unknown"] : []),
  ];
}

export function sameName(a: string | null, b: string | null): boolean {
  return a?.toLowerCase() === b?.toLowerCase();
}

/** The columns that a node shows: all that are lit, and where it is open, the first that match. */
export function rowsOf(node: SceneNode, filter = ""): { rows: SceneColumn[]; more: number } {
  const lit = new Set(node.lit.map((name) => name?.toLowerCase()));
  const isLit = ({ name }: SceneColumn): boolean => lit.has(name.toLowerCase());
  const matches = ({ name, tags }: SceneColumn): boolean =>
    [name, ...tags].some((text) => text.toLowerCase().includes(filter.trim().toLowerCase()));
  const matching = node.is_open ? node.columns.filter(matches) : [];
  const first = new Set(matching.slice(0, MOST_ROWS));
  return {
    rows: node.columns.filter((column) => first.has(column) || isLit(column)),
    more: matching.slice(MOST_ROWS).filter((column) => !isLit(column)).length,
  };
}

/** Reads the address's `find=KEY.text`. */
export function filterOf(filters: readonly string[], key: string): string {
  return filters.find((filter) => filter.startsWith(`${key}.`))?.slice(key.length + 1) ?? "";
}
