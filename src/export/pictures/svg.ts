import { type Frame, headHeight, layOut, NOTE_HEIGHT, noteWidth, PADDING, ROW_HEIGHT, type Route } from "./layout.js";
import type { Box, Picture } from "./picture.js";
import { COLORS, DASHES, legendOf, SHAPES, type Stroke } from "./style.js";
import { wrapped, xml } from "./text.js";

const MARGIN = 20;
const HEAD_LENGTH = 8;
const PROSE_CHAR = 5.7;
const MONO = 'font-family="ui-monospace, Menlo, Consolas, DejaVu Sans Mono, monospace"';

/** Fills in numbers to one decimal, and text as it is. */
function markup(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw(parts, ...values.map((value) => (typeof value === "number" ? Math.round(value * 10) / 10 : value)));
}

function text(x: number, y: number, content: string, attributes = ""): string {
  return markup`<text x="${x}" y="${y}"${attributes && ` ${attributes}`}>${xml(content)}</text>`;
}

function outline({ shape }: Box, { width, height }: Frame, attributes: string): string {
  if (shape === "table" || shape === "view")
    return markup`<rect width="${width}" height="${height}" rx="${shape === "view" ? 14 : 2}" ${attributes}/>`;
  const path =
    shape === "external"
      ? markup`M0 0H${width - 12}l12 12V${height}H0Z`
      : markup`M8 0H${width - 8}l8 8V${height - 8}l-8 8H8l-8 -8V8Z`;
  return `<path d="${path}" ${attributes}/>`;
}

function boxLines(box: Box, frame: Frame): string[] {
  const { fill, stroke } = SHAPES[box.shape];
  const rows = box.rows.flatMap((row, index) => {
    const top = headHeight(box) + 3 + index * ROW_HEIGHT;
    const look = row.isVague ? `font-style="italic" fill="${COLORS.muted}"` : `${MONO} font-size="12"`;
    return [
      markup`<rect x="6" y="${top + 1}" width="${frame.width - 12}" height="${ROW_HEIGHT - 2}" rx="3" fill="${row.isSubject ? COLORS.subject : COLORS.paper}"/>`,
      text(PADDING, top + 15, row.label, row.isSubject ? `${look} font-weight="bold"` : look),
    ];
  });
  return [
    markup`<g transform="translate(${frame.left} ${frame.top})"><title>${xml(box.fullName)}</title>`,
    outline(box, frame, `fill="${fill}" stroke="${stroke}" stroke-width="${box.isSubject ? 3 : 1}"`),
    text(PADDING, 20, box.label, `${MONO} font-size="13" font-weight="bold"`),
    text(PADDING, 35, box.kind, `fill="${COLORS.muted}"`),
    ...box.warnings.map((warning, at) => text(PADDING, 50 + at * NOTE_HEIGHT, warning, `fill="${COLORS.warning}"`)),
    ...rows,
    "</g>",
  ];
}

function line(path: string, { certainty, isIndirect }: Stroke, detail = ""): string {
  const dashes = DASHES[certainty] === null ? "" : ` stroke-dasharray="${DASHES[certainty]}"`;
  const look = `fill="none" stroke="${COLORS.line}" stroke-width="1.4"${dashes}`;
  const head = `marker-end="url(#lineage-${isIndirect ? "ring" : "head"})"`;
  return `<path d="${path}" ${look} ${head}>${detail && `<title>${xml(detail)}</title>`}</path>`;
}

function routeLine({ arrow, points, loopReach }: Route): string {
  const steps = points.map(({ x, y }, index) => {
    const last = points[index - 1];
    if (!last) return markup`M${x} ${y}`;
    // The line stops where its head begins.
    const end = index === points.length - 1 ? x - (loopReach > 0 ? -1 : Math.sign(x - last.x)) * HEAD_LENGTH : x;
    const bend = loopReach > 0 ? x + loopReach : (last.x + end) / 2;
    return markup`C${bend} ${last.y} ${bend} ${y} ${end} ${y}`;
  });
  return line(steps.join(""), arrow, arrow.detail);
}

function routeLabel({ arrow: { label }, points: [a, b], loopReach }: Route): string[] {
  if (label === null || !a || !b) return [];
  const x = (a.x + b.x) / 2 + loopReach;
  const y = (a.y + b.y) / 2;
  const width = noteWidth(label);
  return [
    markup`<rect x="${x - width / 2}" y="${y - 7}" width="${width}" height="14" rx="3" fill="${COLORS.paper}"/>`,
    text(x, y + 4, label, `text-anchor="middle" fill="${COLORS.warning}"`),
  ];
}

export function svgOf(picture: Picture): string {
  const { frames, routes, ...drawn } = layOut(picture);
  const legend: string[] = [];
  let x = 0;
  let y = drawn.height + 8;
  if (picture.arrows.length > 0) y += 22;
  for (const entry of legendOf(picture)) {
    legend.push(line(markup`M${x} ${y - 4}h29`, entry), text(x + 44, y, entry.meaning));
    x += 58 + noteWidth(entry.meaning);
  }
  const inner = Math.max(drawn.width, x, picture.notes.length > 0 ? 420 : 0);
  const notes = picture.notes.flatMap((note) => wrapped(note, Math.floor(inner / PROSE_CHAR)));
  const [width, height] = [inner + 2 * MARGIN, y + notes.length * 16 + 2 * MARGIN].map(Math.ceil);
  const marker = (name: string, shape: string): string =>
    `<marker id="lineage-${name}" markerUnits="userSpaceOnUse" markerWidth="9" markerHeight="8" refY="4" orient="auto">${shape}</marker>`;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" role="img" font-family="Helvetica, Arial, sans-serif" font-size="11" fill="${COLORS.text}">`,
    `<title>${xml(picture.title)}</title>`,
    marker("head", `<path d="M0 0L8 4L0 8Z" fill="${COLORS.line}"/>`),
    marker("ring", `<circle cx="4" cy="4" r="3.2" fill="${COLORS.paper}" stroke="${COLORS.line}" stroke-width="1.3"/>`),
    `<rect x="0.5" y="0.5" width="${Number(width) - 1}" height="${Number(height) - 1}" rx="8" fill="${COLORS.paper}" stroke="${COLORS.frame}"/>`,
    `<g transform="translate(${MARGIN} ${MARGIN})">`,
    ...routes.map(routeLine),
    ...routes.flatMap(routeLabel),
    ...[...frames].flatMap(([box, frame]) => boxLines(box, frame)),
    `<g fill="${COLORS.muted}">`,
    ...legend,
    ...notes.map((note, index) => text(0, y + 20 + index * 16, note)),
    "</g>",
    "</g>",
    "</svg>\n",
  ].join("\n");
}
