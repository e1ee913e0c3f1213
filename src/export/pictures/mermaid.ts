import { groupBy } from "../../core/collections.js";
import type { Box, Picture, Port } from "./picture.js";
import { COLORS, DASHES, legendText, SHAPES } from "./style.js";
import { wrapped } from "./text.js";

/** Mermaid reads a label as Markdown and HTML, and looks in it for icons, formulas and statements. */
const SPECIAL = new RegExp(
  [
    /[^\p{L}\p{N} .,·…_-]/u,
    // Emphasis, lists, links, and spaces that would be dropped.
    /(?<![\p{L}\p{N}])[_-]|_(?![\p{L}\p{N}])|(?<=^\d+|www)\.|(?<=^| ) | $/u,
    // A statement that is found even inside quotes, and the marks that stand in for entities while it parses.
    /(?<=direction) |[ßﬂ]/u,
  ]
    .map(({ source }) => source)
    .join("|"),
  "gu",
);

function escaped(text: string): string {
  const coded = text.replace(SPECIAL, (char) => `#${char.codePointAt(0)};`) || "#32;";
  // `\n`, `$$` and `fa:fa-` are looked for again once the entities are decoded, so an empty tag splits them.
  return coded.replace(/#92;|#36;|#58;(?=fa)/g, "$&<wbr>");
}

const SETTINGS = {
  flowchart: { wrappingWidth: 600, nodeSpacing: 16, rankSpacing: 70, padding: 8 },
  // A dark theme's own lines would vanish on the light groups.
  themeVariables: { lineColor: COLORS.line },
};

const BRACKETS: Readonly<Record<Box["shape"], [string, string]>> = {
  table: ["[", "]"],
  external: ["[[", "]]"],
  view: ["([", "])"],
  consumer: ["{{", "}}"],
};

function boxLines(box: Box): string[] {
  const { fill, stroke } = SHAPES[box.shape];
  const [open, close] = BRACKETS[box.shape];
  const name = `<b>${escaped(box.label)}</b>`;
  const about = [box.kind, ...box.warnings];
  const style = box.isSubject ? [`  style ${box.id} stroke-width:3px`] : [];
  if (box.rows.length === 0)
    return [`  ${box.id}${open}"${[name, ...about].join("<br>")}"${close}:::${box.shape}`, ...style];
  // A group's title has room for one line, so the rest is a node with no border.
  return [
    `  subgraph ${box.id}["${name}"]`,
    `    ${box.id}_about["${about.join("<br>")}"]:::about`,
    ...box.rows.map(({ id, label, isVague, isSubject }) => {
      return `    ${id}["${isVague ? `<i>${label}</i>` : escaped(label)}"]:::${isSubject ? "subject" : "row"}`;
    }),
    "  end",
    `  style ${box.id} fill:${fill},stroke:${stroke},color:${COLORS.text}${box.isSubject ? ",stroke-width:3px" : ""}`,
  ];
}

export function mermaidOf(picture: Picture): string {
  const { boxes, arrows } = picture;
  const end = ({ box, row }: Port): string => (row ?? box).id;
  const footer = [...legendText(picture), ...picture.notes.flatMap((note) => wrapped(note, 48))].map(escaped);
  const dashed = [...groupBy(arrows.entries(), ([, { certainty }]) => DASHES[certainty])].flatMap(([dashes, own]) =>
    dashes === null ? [] : [`  linkStyle ${own.map(([index]) => index).join(",")} stroke-dasharray:${dashes}`],
  );
  const classes = {
    ...SHAPES,
    row: { fill: COLORS.paper, stroke: COLORS.frame },
    subject: { fill: COLORS.subject, stroke: `${COLORS.text},font-weight:bold` },
    about: { fill: "none", stroke: "none,font-size:12px" },
    legend: { fill: COLORS.paper, stroke: `${COLORS.frame},font-size:11px,text-align:left` },
  };
  const body = [
    ...(footer.length > 0 ? [`  notes["${footer.join("<br>")}"]:::legend`] : []),
    ...boxes.flatMap(boxLines),
    ...arrows.map(({ from, to, certainty, isIndirect, label }) => {
      const line = `${certainty === "exact" ? "--" : "-.-"}${isIndirect ? "o" : ">"}`;
      return `  ${end(from)} ${line}${label === null ? "" : `|${label}|`} ${end(to)}`;
    }),
  ];
  return [
    `%%{init: ${JSON.stringify(SETTINGS)}}%%`,
    "flowchart LR",
    ...body,
    ...(arrows.length > 0 ? ["  linkStyle default stroke-width:2px"] : []),
    ...dashed,
    ...Object.entries(classes)
      .filter(([name]) => body.some((line) => line.endsWith(`:::${name}`)))
      .map(([name, { fill, stroke }]) => `  classDef ${name} fill:${fill},stroke:${stroke},color:${COLORS.text}`),
    "",
  ].join("\n");
}
