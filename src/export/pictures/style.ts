/** The look that all formats share. Every text lies on a fill of its own, so the page's colour does not matter. */
import type { Arrow, Box, Picture } from "./picture.js";

export const COLORS = {
  paper: "#ffffff",
  frame: "#d0d7de",
  text: "#1f2328",
  muted: "#57606a",
  line: "#6e7b8a",
  warning: "#8a4600",
  subject: "#fff1b8",
} as const;

export const SHAPES: Readonly<Record<Box["shape"], { readonly fill: string; readonly stroke: string }>> = {
  table: { fill: "#e3f0ff", stroke: "#2f6fb7" },
  external: { fill: "#eef0f2", stroke: "#6e7781" },
  view: { fill: "#e2f6e6", stroke: "#2c8043" },
  consumer: { fill: "#f4eaff", stroke: "#7d4cc2" },
};

export type Stroke = Pick<Arrow, "certainty" | "isIndirect">;

export const DASHES = { exact: null, inferred: "7 4", unknown: "2 4" } as const;

const LEGEND: readonly (Stroke & { readonly meaning: string })[] = [
  { certainty: "exact", isIndirect: false, meaning: "exact" },
  { certainty: "inferred", isIndirect: false, meaning: "inferred" },
  { certainty: "unknown", isIndirect: false, meaning: "version unknown" },
  { certainty: "exact", isIndirect: true, meaning: "filters, joins or picks" },
];

/** Only what the picture uses. */
export function legendOf({ arrows }: Picture): typeof LEGEND {
  return LEGEND.filter((entry) =>
    arrows.some((arrow) => (entry.isIndirect ? arrow.isIndirect : arrow.certainty === entry.certainty)),
  );
}

/** For formats whose layout would scatter sample arrows. */
export function legendText(picture: Picture): string[] {
  const looks = { exact: "solid", inferred: "dashed", unknown: "dotted" };
  return legendOf(picture).map(
    ({ certainty, isIndirect, meaning }) => `${isIndirect ? "round end" : looks[certainty]}: ${meaning}`,
  );
}
