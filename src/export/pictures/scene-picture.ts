/** The explorer's scene as a picture, with the same nodes, rows and edges. */
import { isDataset } from "../../core/object-types.js";
import { shortened, visible } from "../../core/visible.js";
import { type Scene, type SceneNode, SIDES } from "../../questions/scene/types.js";
import {
  edgeNotes,
  edgeText,
  filterOf,
  foldText,
  kindText,
  nameText,
  neighboursText,
  rowsOf,
  sameName,
  unknownText,
  versionText,
} from "../../questions/scene/words.js";
import { type Arrow, type Box, type Picture, type Port, type Row, undrawnColumns } from "./picture.js";
import { NEIGHBOUR, undrawnText } from "./undrawn.js";

const safe = (text: string): string => shortened(visible(text));

export function scenePicture(scene: Scene, filters: readonly string[]): Picture {
  const boxes = new Map(scene.nodes.map((node) => [node.key, boxOf(node, scene, filterOf(filters, node.key))]));
  const port = (key: string, column: string | null = null): Port => {
    const box = boxes.get(key);
    if (!box) throw new Error("an edge ends at no node");
    return { box, row: box.rows.find(({ id }) => sameName(id, `column ${column}`) && column !== null) ?? null };
  };
  const arrows = scene.edges.flatMap((edge): Arrow[] => {
    const label = visible([edgeText(edge), ...edgeNotes(edge)].join(", "));
    const whole = { source: null, target: null, kind: "whole", evidence: edge.evidence, certainty: edge.certainty };
    return (edge.flows.length > 0 ? edge.flows : [whole]).map((flow, at) => ({
      from: port(edge.source, flow.source),
      to: port(edge.target, flow.target),
      certainty: flow.certainty,
      isIndirect: flow.kind === "indirect",
      label: at === 0 ? label : null,
      detail: `${flow.evidence}, ${flow.certainty}`,
    }));
  });
  for (const node of scene.nodes) {
    for (const side of SIDES.filter((side) => node[side].is_expanded && node[side].hidden > 0)) {
      const id = `${node.key} ${side}`;
      const { hidden, total } = node[side];
      const label = foldText(hidden);
      const kind = `of ${neighboursText(total, side)}`;
      boxes.set(id, { id, label, fullName: label, kind, shape: "external", warnings: [], isSubject: false, rows: [] });
      const [from, to] = side === "upstream" ? [port(id), port(node.key)] : [port(node.key), port(id)];
      arrows.push({ from, to, certainty: "unknown", isIndirect: false, label: null, detail: "folded" });
    }
  }
  const [subject] = scene.nodes;
  const when = scene.is_followed ? `, following v${subject?.version}` : scene.at ? `, as it stood at ${scene.at}` : "";
  const title = visible(`Lineage of ${subject?.name}${when}`);
  const notes = [`${title}.`, scene.left_out ?? [], scene.caveats.map(visible)].flat();
  return { title, boxes: [...boxes.values()], arrows, notes, leftOut: scene.left_out };
}

function boxOf(node: SceneNode, { nodes, column }: Scene, filter: string): Box {
  const { rows } = rowsOf(node, filter);
  const columns = rows.map(
    ({ name, type }, order): Row => ({
      id: `column ${name}`,
      label: safe(type === null ? name : `${name}: ${type}`),
      isVague: false,
      isSubject: column?.node === node.key && sameName(column.name, name),
      order,
    }),
  );
  const rest = undrawnColumns("more", node.is_open || rows.length > 0 ? node.columns.length - rows.length : 0);
  // The hidden neighbours of an expanded side have a box of their own.
  const collapsed = SIDES.filter((side) => !node[side].is_expanded && node[side].hidden > 0);
  const facts = [kindText(node), versionText(node), node.status !== "active" && node.status, node.owner, ...node.tags];
  const unknown = unknownText(node);
  return {
    id: node.key,
    label: safe(nameText(node)),
    fullName: visible(node.name),
    kind: safe(facts.filter(Boolean).join(" · ")),
    shape: node.type === "view" ? "view" : !isDataset(node.type) ? "consumer" : node.id === null ? "external" : "table",
    warnings: [
      ...(unknown ? [`? ${unknown}`] : []),
      ...(node.is_open && node.columns.length === 0 ? ["? columns unknown"] : []),
      ...collapsed.map((side) => undrawnText(node[side].hidden, NEIGHBOUR[side])),
    ],
    isSubject: node === nodes[0],
    rows: [...columns, ...rest],
  };
}
