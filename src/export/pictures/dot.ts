import type { Arrow, Box, Picture, Port } from "./picture.js";
import { COLORS, legendText, SHAPES } from "./style.js";
import { wrapped, xml } from "./text.js";

/** Graphviz reads entities in every label, and then escapes such as `\N`. */
const escaped = (text: string): string => xml(text).replaceAll("\\", "\\\\").replaceAll("]", "&#93;");
const small = (text: string, color: string): string => `<font point-size="9" color="${color}">${escaped(text)}</font>`;

const OUTLINES: Readonly<Record<Box["shape"], string>> = {
  table: "shape=box",
  external: "shape=note",
  view: 'shape=box, style="filled,rounded"',
  consumer: "shape=component",
};
const STYLES = { exact: "solid", inferred: "dashed", unknown: "dotted, penwidth=2" } as const;

function boxLine(box: Box): string {
  const { fill, stroke } = SHAPES[box.shape];
  const cell = (content: string, attributes = ""): string => `<tr><td align="left"${attributes}>${content}</td></tr>`;
  const cells = [
    cell(`<b>${escaped(box.label) || " "}</b>`),
    cell(small(box.kind, COLORS.muted)),
    ...box.warnings.map((warning) => cell(small(warning, COLORS.warning))),
    ...box.rows.map(({ id, label, isVague, isSubject }) => {
      const content = escaped(label) || " ";
      const look = ` port="${id}" cellpadding="3" bgcolor="${isSubject ? COLORS.subject : COLORS.paper}"`;
      return cell(isVague ? `<i>${content}</i>` : isSubject ? `<b>${content}</b>` : content, look);
    }),
  ];
  const look = `${OUTLINES[box.shape]}, fillcolor="${fill}", color="${stroke}", penwidth=${box.isSubject ? 3 : 1}`;
  return `  ${box.id} [${look}, label=<<table border="0" cellspacing="2" cellpadding="0">${cells.join("")}</table>>];`;
}

function arrowLine({ from, to, certainty, isIndirect, label }: Arrow): string {
  const end = ({ box, row }: Port, side: string): string => (row ? `${box.id}:${row.id}:${side}` : box.id);
  const attributes = [`style=${STYLES[certainty]}`, isIndirect && "arrowhead=odot", label && `label="${label}"`];
  return `  ${end(from, "e")} -> ${end(to, from.box === to.box ? "e" : "w")} [${attributes.filter(Boolean).join(", ")}];`;
}

export function dotOf(picture: Picture): string {
  const footer = [legendText(picture).join(" · "), ...picture.notes].flatMap((note) => wrapped(note, 100));
  const label = footer.map((line) => `${escaped(line)}<br align="left"/>`).join("");
  return [
    "digraph lineage {",
    `  graph [rankdir=LR, ranksep=0.9, pad=0.2, bgcolor="${COLORS.paper}", fontname="Helvetica", fontsize=9, fontcolor="${COLORS.muted}", labeljust=l];`,
    ...(footer.length > 0 ? [`  label=< <br/>${label}>;`] : []),
    `  node [style=filled, margin="0.08,0.06", fontname="Helvetica", fontsize=11, fontcolor="${COLORS.text}"];`,
    `  edge [color="${COLORS.line}", arrowsize=0.7, fontname="Helvetica", fontsize=9, fontcolor="${COLORS.warning}"];`,
    ...picture.boxes.map(boxLine),
    ...picture.arrows.map(arrowLine),
    "}\n",
  ].join("\n");
}
