import { Handle, type Node, type NodeProps, Position } from "@xyflow/react";
import { Columns3, List, Minus, Pin, Plus, Tag, User } from "lucide-react";
import type { ReactNode } from "react";
import { visible } from "../../core/visible.js";
import { grouped } from "../../core/words.js";
import type { Scene, SceneNode, Side } from "../../questions/scene/types.js";
import {
  foldText,
  kindText,
  nameText,
  neighboursText,
  sameName,
  unknownText,
  versionText,
} from "../../questions/scene/words.js";
import { addressOf } from "../address.js";
import { KindIcon } from "../parts/kind-icon.js";
import { Link } from "../parts/link.js";
import { hasLabels, type Shape } from "./sizes.js";
import { change, foldKey, NO_PANEL, setColumnFilter, setExpanded, setListed } from "./view.js";

export type BoxNode = Node<{ node: SceneNode; shape: Shape; scene: Scene; filter: string }, "box">;
export type FoldNode = Node<{ node: SceneNode; side: Side; isChosen: boolean }, "fold">;

/** React Flow draws an edge only between handles, though the layout says where each line ends. */
const HANDLES = (
  <>
    <Handle type="target" position={Position.Left} isConnectable={false} />
    <Handle type="source" position={Position.Right} isConnectable={false} />
  </>
);

export function NodeBox({ data: { node, shape, scene, filter } }: NodeProps<BoxNode>): ReactNode {
  const isSubject = node === scene.nodes[0];
  const [version, unknown] = [versionText(node), unknownText(node)];
  const table = { table: node.name, id: node.id };
  // The graph of another table stays in the past, at that table's version of the time.
  const then = scene.at !== null || (scene.is_followed && node.runs) ? node.version : null;
  const looks = [
    "box",
    isSubject && "subject",
    node.id === null && "external",
    scene.column && node.lit.length === 0 && "dimmed",
  ];
  return (
    <div className={looks.filter(Boolean).join(" ")} role="group" aria-label={`${node.name}, ${kindText(node)}`}>
      {HANDLES}
      <div className="box-head" style={{ height: shape.headHeight - 2 }}>
        <SideTab node={node} side="upstream" />
        <div className="box-text">
          <div className="box-title">
            <KindIcon node={node} />
            <Link
              className="name"
              title={isSubject ? node.name : `Centre the graph on ${node.name}`}
              aria-current={isSubject || undefined}
              href={addressOf("graph", { ...table, version: then, follow: scene.is_followed && then !== null && 1 })}
            >
              <Squeezed text={nameText(node)} />
            </Link>
            {node.is_pinned && <Pin role="img" aria-label="pinned" />}
          </div>
          <div className="box-line">
            <span className="cut">
              {kindText(node)}
              {version && " · "}
              {version && node.id === null && version}
              {version && node.id !== null && (
                <Link
                  href={addressOf("versions", { ...table, version: node.version })}
                  title={`The versions of ${node.name}`}
                >
                  {version}
                </Link>
              )}
            </span>
            <button
              type="button"
              className="box-open"
              title="Columns"
              aria-label={`Columns of ${node.name}`}
              aria-expanded={node.is_open}
              onClick={() => setListed("open", node.key, !node.is_open)}
            >
              <Columns3 aria-hidden />
            </button>
          </div>
          {hasLabels(node) && <Labels node={node} />}
          {unknown && (
            <div className="box-line box-unknown">
              <span className="unknown-mark" aria-hidden>
                ?
              </span>
              {unknown}
            </div>
          )}
        </div>
        <SideTab node={node} side="downstream" />
      </div>
      {shape.height > shape.headHeight && <Rows node={node} shape={shape} scene={scene} filter={filter} />}
    </div>
  );
}

/** Long names tend to differ at their ends, so it is the middle that gives way. */
function Squeezed({ text }: { text: string }): ReactNode {
  const chars = Array.from(text);
  // Cut in two, right-to-left text would be out of order.
  if (chars.length <= 24 || /[\p{Script=Hebrew}\p{Script=Arabic}]/u.test(text))
    return <span className="cut">{text}</span>;
  return (
    <>
      <span className="cut">{chars.slice(0, -14).join("")}</span>
      <span>{chars.slice(-14).join("")}</span>
    </>
  );
}

function Labels({ node: { status, owner, tags } }: { node: SceneNode }): ReactNode {
  return (
    <div
      className="box-line"
      title={[owner && `Owner: ${owner}`, tags.length > 0 && `Tags: ${tags.join(", ")}`].filter(Boolean).join("\n")}
    >
      {status !== "active" && <strong className="box-gone">{status}</strong>}
      {owner !== null && <User role="img" aria-label="owner" />}
      {owner !== null && <bdi className="cut">{owner}</bdi>}
      {tags.length > 0 && <Tag role="img" aria-label="tags" />}
      {tags.length > 0 && <bdi className="cut">{tags.join(", ")}</bdi>}
    </div>
  );
}

function SideTab({ node, side }: { node: SceneNode; side: Side }): ReactNode {
  const { total, hidden, is_expanded } = node[side];
  if (is_expanded ? total === 0 : hidden === 0) return null;
  const count = hidden < 1000 ? hidden : `${Math.floor(hidden / 1000)}k`;
  const label = is_expanded ? `Collapse ${side} of ${node.name}` : `Expand ${side} of ${node.name}: ${count}`;
  return (
    <button
      type="button"
      className={`box-tab ${side}`}
      aria-label={label}
      aria-expanded={is_expanded}
      title={is_expanded ? `Hide ${neighboursText(total, side)}` : `Show ${neighboursText(hidden, side)}`}
      onClick={() => setExpanded(node.key, side, !is_expanded)}
    >
      {is_expanded ? <Minus aria-hidden /> : <Plus aria-hidden />}
      {!is_expanded && count}
    </button>
  );
}

function Rows({ node, shape, scene, filter }: BoxNode["data"]): ReactNode {
  const of = node === scene.nodes[0] ? null : node.key;
  return (
    <div className="box-rows">
      {shape.hasFilter && (
        <input
          type="search"
          aria-label={`Filter the columns of ${node.name}`}
          placeholder={`Filter ${grouped(node.columns.length)} columns`}
          maxLength={200}
          defaultValue={filter}
          onChange={(event) => setColumnFilter(node.key, event.target.value)}
        />
      )}
      {shape.rows.map(({ name, type, tags }, at) => {
        const isChosen = scene.column?.node === node.key && sameName(scene.column.name, name);
        return (
          <button
            key={`${at} ${name}`}
            type="button"
            className={node.lit.some((each) => sameName(each, name)) ? "box-row lit" : "box-row"}
            aria-label={`Column of ${node.name}: ${[name, tags.join(", "), type].filter(Boolean).join(" ")}`}
            aria-pressed={isChosen}
            title={[name, type, ...tags].filter(Boolean).join(" · ")}
            onClick={() => change(isChosen ? { column: null, of: null } : { column: name, of })}
          >
            <span className="name cut">{visible(name)}</span>{" "}
            {tags.length > 0 && <bdi className="box-tag cut">{tags.join(", ")}</bdi>}{" "}
            <span className="box-type cut">{type}</span>
          </button>
        );
      })}
      {shape.note && <div className="box-row unknown">{shape.note}</div>}
    </div>
  );
}

export function FoldBox({ data: { node, side, isChosen } }: NodeProps<FoldNode>): ReactNode {
  const { hidden, total } = node[side];
  return (
    <>
      {HANDLES}
      <button
        type="button"
        className="box fold"
        aria-label={`${foldText(hidden)} List all ${neighboursText(total, side)} of ${node.name}`}
        aria-expanded={isChosen}
        onClick={() => change({ ...NO_PANEL, list: isChosen ? null : foldKey(node, side) })}
      >
        <span className="box-title">
          <List aria-hidden /> {foldText(hidden)}
        </span>{" "}
        <span className="box-line">List all {neighboursText(total, side)}</span>
      </button>
    </>
  );
}
