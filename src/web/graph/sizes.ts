/** How large each part is. The layout needs this before anything is drawn, and graph.css keeps to it. */
import { visible } from "../../core/visible.js";
import type { SceneColumn, SceneNode } from "../../questions/scene/types.js";
import { kindText, MOST_ROWS, nameText, rowsOf, sameName, versionText } from "../../questions/scene/words.js";

const [HEAD, LINE, ROW, FILTER, ROWS_PADDING] = [46, 18, 22, 32, 4];
const [NAME_CHAR, NOTE_CHAR] = [7.6, 6.4];
const [NARROWEST, WIDEST] = [150, 310];
const TAB = 26;

export const FOLD_SIZE = { width: NARROWEST, height: HEAD };

export interface Shape {
  readonly width: number;
  readonly height: number;
  readonly headHeight: number;
  readonly rows: readonly SceneColumn[];
  readonly hasFilter: boolean;
  /** A last row, which says what the others leave out. */
  readonly note: string | null;
}

const WIDE = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Hangul}\p{Emoji_Presentation}ー]/gu;

/** A wide character takes the room of two letters. */
function lettersIn(text: string): number {
  return text.replace(WIDE, "xx").length;
}

export function hasLabels({ owner, tags, status }: SceneNode): boolean {
  return owner !== null || tags.length > 0 || status !== "active";
}

export function shapeOf(node: SceneNode, filter: string): Shape {
  const { rows, more } = rowsOf(node, filter);
  const hasFilter = node.is_open && node.columns.length > MOST_ROWS;
  const note = noteOf(node, rows.length, more);
  const headHeight = HEAD + LINE * (Number(hasLabels(node)) + Number(node.unknown_sources !== null));
  const count = rows.length + Number(note !== null);
  const tabs = TAB * (Number(node.upstream.total > 0) + Number(node.downstream.total > 0));
  const widest = Math.max(
    lettersIn(nameText(node)) * NAME_CHAR + 40 + tabs,
    `${kindText(node)} · ${versionText(node) ?? ""}`.length * NOTE_CHAR + 36 + tabs,
    node.unknown_sources === "some" ? 150 + tabs : 0,
    node.is_open ? 210 : 0,
    Math.min(240, [node.owner, ...node.tags].join("    ").length * NOTE_CHAR + 32 + tabs),
    ...rows.map(
      ({ name, type, tags }) =>
        lettersIn(visible(name)) * NAME_CHAR + `${type ?? ""}  ${tags.join("  ")}`.length * NOTE_CHAR + 30,
    ),
  );
  return {
    width: Math.round(Math.min(WIDEST, Math.max(NARROWEST, widest))),
    height: headHeight + (hasFilter ? FILTER : 0) + (count > 0 ? count * ROW + 2 * ROWS_PADDING : 0),
    headHeight,
    rows,
    hasFilter,
    note,
  };
}

function noteOf({ is_open, columns }: SceneNode, rows: number, more: number): string | null {
  if (!is_open) return null;
  if (columns.length === 0) return "Its columns are unknown.";
  return more > 0 ? `${more} more; filter to find them` : rows === 0 ? "No column matches." : null;
}

/** How far below a node's top a line meets it. */
export function portOf({ rows, headHeight, hasFilter }: Shape, column: string | null): number {
  const at = column === null ? -1 : rows.findIndex(({ name }) => sameName(name, column));
  return at < 0 ? headHeight / 2 : headHeight + (hasFilter ? FILTER : 0) + ROWS_PADDING + (at + 0.5) * ROW;
}

export function labelSize(lines: readonly string[]): { width: number; height: number } {
  return { width: Math.max(...lines.map((line) => line.length)) * NOTE_CHAR + 10, height: 6 + 14 * lines.length };
}
