/** What a picture shows, whatever its format: boxes, which may have rows, and arrows. All its text is safe to display. */
import { leastSure } from "../../core/certainty.js";
import type { Certainty } from "../../core/claim.js";
import { compareText, getOrAdd, groupBy, unique } from "../../core/collections.js";
import { isDataset, type ObjectType } from "../../core/object-types.js";
import { shortened, visible } from "../../core/visible.js";
import { counted } from "../../core/words.js";
import type { Hop } from "../../questions/trace/types.js";
import type { GraphOptions } from "../types.js";
import { type End, nearAndFar, nodeOf, sourceEnd, targetEnd } from "./ends.js";
import { undrawnSteps, undrawnText } from "./undrawn.js";

type Level = NonNullable<GraphOptions["level"]>;

/** Boxes and rows together. Mermaid draws no more than 500 arrows. */
const MOST_NODES = 200;
const MOST_ARROWS = 400;

const EARLIER_VERSIONS = "A version may also hold rows that its table's earlier versions wrote.";

export interface Lineage {
  readonly level: Level;
  readonly subject: End;
  readonly hops: readonly Hop[];
  /** The steps just past the depth, which are counted and not drawn. */
  readonly beyond: readonly Hop[];
  /** By column, the outer columns of each crawled table. */
  readonly columns: ReadonlyMap<number | string, readonly string[]>;
  /** The ids or names of what has sources that are not all known. */
  readonly unsourced: ReadonlySet<number | string>;
  readonly caveats: readonly string[];
}

export interface Row {
  readonly id: string;
  readonly label: string;
  /** It stands for no one column or version. */
  readonly isVague: boolean;
  readonly isSubject: boolean;
  readonly order: number;
}

export interface Box {
  readonly id: string;
  readonly label: string;
  readonly fullName: string;
  readonly kind: string;
  readonly shape: "table" | "external" | "view" | "consumer";
  /** What is unknown about it, and what lies beyond it and is not drawn. */
  readonly warnings: string[];
  readonly isSubject: boolean;
  readonly rows: Row[];
}

export interface Port {
  readonly box: Box;
  readonly row: Row | null;
}

export interface Arrow {
  readonly from: Port;
  readonly to: Port;
  readonly certainty: Certainty;
  /** It filters, joins or picks, and no value flows along it. */
  readonly isIndirect: boolean;
  readonly label: string | null;
  readonly detail: string;
}

export interface Picture {
  readonly title: string;
  readonly boxes: readonly Box[];
  readonly arrows: readonly Arrow[];
  readonly notes: readonly string[];
  /** What the limits cut, which is also the first note. */
  readonly leftOut: string | null;
}

/** A box's last row, so that a few columns are not taken for all. */
export function undrawnColumns(id: string, count: number): Row[] {
  const label = undrawnText(count, "column");
  return count > 0 ? [{ id, label, isVague: true, isSubject: false, order: Number.MAX_SAFE_INTEGER }] : [];
}

const typeText = (type: ObjectType): string => (type === "api" ? "API" : type);

function rowOf(end: End, level: Level): Omit<Row, "id" | "isSubject"> | null {
  if (level === "table") return null;
  if (level === "column") {
    return {
      label: end.column ?? `(whole ${typeText(end.type)})`,
      isVague: end.column === null,
      order: Number(end.column === null),
    };
  }
  const { version, fromVersion } = end;
  if (version === null) {
    const label = end.type === "table" || end.type === "location" ? "version unknown" : "(no versions)";
    return { label, isVague: true, order: -1 };
  }
  const isRange = typeof fromVersion === "number" && fromVersion < version;
  return { label: isRange ? `v${fromVersion} to v${version}` : `v${version}`, isVague: false, order: version };
}

function boxOf(end: End, id: string, { subject, unsourced }: Lineage): Box {
  const { type } = end;
  const name = visible(
    !isDataset(type) && end.name.startsWith(`${type}:`) ? end.name.slice(type.length + 1) : end.name,
  );
  const stored = end.id === null ? "external" : "table";
  const warning = end.id === null ? "? sources unknown" : "? has unknown sources";
  return {
    id,
    label: shortened(name),
    fullName: name,
    kind: type === "table" ? (end.id === null ? "external table" : "Delta table") : typeText(type),
    shape: type === "view" ? "view" : isDataset(type) ? stored : "consumer",
    warnings: unsourced.has(nodeOf(end)) ? [warning] : [],
    isSubject: nodeOf(end) === nodeOf(subject),
    rows: [],
  };
}

const INDIRECT = new Set(["conditional", "window", "filter", "join", "group_by", "sort"]);

function arrowOf(from: Port, to: Port, hops: readonly Hop[], level: Level, lacksColumns: boolean): Arrow {
  const details = hops.map((hop) => {
    const { earliest_possible_version: earliest, source_version: version } = hop;
    const range =
      level === "version" && earliest !== null && earliest !== version && `perhaps as early as v${earliest}`;
    const how =
      level === "column" && hop.transformation && [hop.transformation, hop.expression || []].flat().join(": ");
    return [how, `${hop.evidence}, ${hop.certainty}`, range, hop.job_id && `job ${hop.job_id}`]
      .filter(Boolean)
      .join("; ");
  });
  const hasStopped = level !== "version" && hops.every((hop) => hop.status === "stopped");
  return {
    from,
    to,
    certainty: leastSure(hops.map((hop) => hop.certainty)),
    isIndirect: level === "column" && hops.every((hop) => INDIRECT.has(hop.transformation ?? "")),
    label: hasStopped ? "stopped" : lacksColumns ? "columns unknown" : null,
    detail: shortened(visible(unique(details).join(" | ")), 400),
  };
}

/** Tells a step with no column lineage from one that only goes on from a whole table. */
function lackOfColumns({ level, hops }: Lineage): (hop: Hop) => boolean {
  const keyOf = (hop: Hop, end: End, distance: number): string => `${hop.direction}/${distance}/${nodeOf(end)}`;
  const reachedWhole = new Set(
    hops.flatMap((hop) => (nearAndFar(hop)[1].column === null ? keyOf(hop, nearAndFar(hop)[1], hop.distance) : [])),
  );
  return (hop) =>
    level === "column" &&
    hop.transformation === null &&
    !reachedWhole.has(keyOf(hop, nearAndFar(hop)[0], hop.distance - 1));
}

export function pictureOf(lineage: Lineage): Picture {
  const { level, subject } = lineage;
  const boxKey = (end: End): string => JSON.stringify(nodeOf(end));
  const portKey = (end: End): string =>
    boxKey(end) + (level === "table" ? "" : `/${rowOf(end, level)?.label.toLowerCase()}`);
  const boxes = new Map<string, Box>();
  const ports = new Map<string, Port>();
  const subjectPort = level === "column" && subject.column === null ? null : portKey(subject);
  const addBox = (end: End): Box => getOrAdd(boxes, boxKey(end), () => boxOf(end, `n${boxes.size}`, lineage));
  const addPort = (end: End): Port =>
    getOrAdd(ports, portKey(end), () => {
      const box = addBox(end);
      const shown = rowOf(end, level);
      if (!shown) return { box, row: null };
      const label = shortened(visible(shown.label));
      const row = { ...shown, label, id: `${box.id}_${box.rows.length}`, isSubject: portKey(end) === subjectPort };
      box.rows.push(row);
      return { box, row };
    });
  addBox(subject);
  if (subjectPort !== null) addPort(subject);

  // Nearest and newest first, since those are what the limits should spare.
  const hops = lineage.hops.toSorted(
    (a, b) => a.distance - b.distance || (level === "version" ? (b.target_version ?? 0) - (a.target_version ?? 0) : 0),
  );
  const bundles = new Map<string, { ends: [End, End]; hops: Hop[] }>();
  for (const hop of hops) {
    const ends: [End, End] = [sourceEnd(hop), targetEnd(hop)];
    const [from, to] = ends.map(portKey);
    if (from !== to) getOrAdd(bundles, JSON.stringify([from, to]), () => ({ ends, hops: [] })).hops.push(hop);
  }

  const lacksColumns = lackOfColumns(lineage);
  const arrows: Arrow[] = [];
  const undrawn: Hop[] = [];
  const omitted = { nodes: new Set<string>(), arrows: 0, distance: Number.POSITIVE_INFINITY };
  for (const { ends, hops: own } of bundles.values()) {
    const newBoxes = unique(ends.map(boxKey)).filter((key) => !boxes.has(key));
    const newRows = level === "table" ? [] : ends.map(portKey).filter((key) => !ports.has(key));
    const nodes = boxes.size + newBoxes.length + (level === "table" ? 0 : ports.size + newRows.length);
    if (nodes <= MOST_NODES && arrows.length < MOST_ARROWS) {
      arrows.push(arrowOf(addPort(ends[0]), addPort(ends[1]), own, level, own.some(lacksColumns)));
      continue;
    }
    for (const key of [...newBoxes, ...newRows]) omitted.nodes.add(key);
    undrawn.push(...own.slice(0, 1));
    omitted.arrows++;
    omitted.distance = Math.min(omitted.distance, own[0]?.distance ?? 1);
  }
  for (const box of boxes.values()) box.rows.sort((a, b) => a.order - b.order || compareText(a.label, b.label));

  const hasHistory = level === "version" && [...boxes.values()].some(({ rows }) => rows.length > 1);

  const beyond = new Map<string, Hop>();
  for (const hop of lineage.beyond) {
    const [from, to] = [sourceEnd(hop), targetEnd(hop)].map(portKey);
    const key = JSON.stringify([from, to]);
    if (from !== to && !bundles.has(key)) beyond.set(key, hop);
  }
  const isDrawn = (node: number | string): boolean => boxes.has(JSON.stringify(node));
  for (const [key, own] of groupBy([...undrawn, ...beyond.values()], (hop) => boxKey(nearAndFar(hop)[0])))
    boxes.get(key)?.warnings.push(...undrawnSteps(own, isDrawn));
  for (const [node, columns] of lineage.columns) {
    const key = JSON.stringify(node);
    const box = boxes.get(key);
    if (!box) continue;
    // A struct is drawn where one of its fields is.
    const drawn = [...ports].flatMap(([port, each]) => (each.box === box ? `${port}.` : []));
    const rest = columns.filter((name) => !drawn.some((port) => port.startsWith(`${key}/${name.toLowerCase()}.`)));
    box.rows.push(...undrawnColumns(`${box.id}_${box.rows.length}`, rest.length));
  }

  const leftOut =
    omitted.arrows === 0
      ? null
      : `Left out: ${counted(omitted.nodes.size, "node")} and ${counted(omitted.arrows, "edge")}, the nearest ${counted(omitted.distance, "step")} away. A picture holds ${MOST_NODES} nodes and ${MOST_ARROWS} edges.`;
  const version = subject.version === null ? "" : `@v${subject.version}`;
  return {
    title: visible(
      `Lineage of ${subject.name}${version}${subject.column === null ? "" : `.${subject.column}`}, by ${level}`,
    ),
    boxes: [...boxes.values()],
    arrows,
    notes: [
      ...(leftOut === null ? [] : [leftOut]),
      ...(hasHistory ? [EARLIER_VERSIONS] : []),
      ...lineage.caveats.map(visible),
    ],
    leftOut,
  };
}
