import { Pin } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Page } from "../../core/paging.js";
import type { NeighbourRow, Scene, SceneNode, Side } from "../../questions/scene/types.js";
import { kindText, nameText, neighboursText } from "../../questions/scene/words.js";
import { type Parameters, useParameters } from "../address.js";
import { TextFilter } from "../home/filters.js";
import { KindIcon } from "../parts/kind-icon.js";
import { TableLink } from "../parts/link.js";
import { Answered, Empty } from "../parts/states.js";
import { useAnswer } from "../requests.js";
import { Panel, PanelPager } from "./panel.js";
import { setListed } from "./view.js";

const PAGE_SIZE = 25;

interface FoldPanelProps {
  readonly scene: Scene;
  readonly parameters: Parameters;
  readonly node: SceneNode;
  readonly side: Side;
}

export function FoldPanel({ scene, parameters, node, side }: FoldPanelProps): ReactNode {
  const filter = useParameters().get("filter") ?? "";
  const [turned, setTurned] = useState({ filter, offset: 0 });
  const offset = turned.filter === filter ? turned.offset : 0;
  const asked = useAnswer<Page<NeighbourRow>>(
    "page/graph/neighbours",
    { ...parameters, node: node.key, side, filter, offset, limit: PAGE_SIZE },
    { keep: true },
  );
  const what = side === "upstream" ? "Sources" : "Readers";
  const pinned = new Set(scene.nodes.flatMap(({ key, is_pinned }) => (is_pinned ? key : [])));
  return (
    <Panel
      label={what}
      title={
        <>
          {neighboursText(node[side].total, side)} of <span className="name">{node.name}</span>
        </>
      }
    >
      <TextFilter label="Filter by name or owner" parameter="filter" isBare />
      <Answered asked={asked} what={what.toLowerCase()}>
        {({ rows, total }) => (
          <>
            {total === 0 && <Empty title="Nothing matches.">Try a shorter part of the name.</Empty>}
            <ul className="neighbours">
              {rows.map((row) => (
                <li key={row.key}>
                  <KindIcon node={row} />
                  <span>
                    <TableLink name={row.name} id={row.id}>
                      {nameText(row)}
                    </TableLink>{" "}
                    <small className="muted">{[kindText(row), row.owner].filter(Boolean).join(" · ")}</small>
                  </span>
                  {row.is_shown && !pinned.has(row.key) ? (
                    <small className="muted">on the graph</small>
                  ) : (
                    <button
                      type="button"
                      className="button"
                      aria-label={`Pin ${row.name}`}
                      aria-pressed={pinned.has(row.key)}
                      onClick={() => setListed("pin", row.key, !pinned.has(row.key))}
                    >
                      <Pin aria-hidden /> Pin
                    </button>
                  )}
                </li>
              ))}
            </ul>
            <PanelPager
              offset={offset}
              total={total}
              size={PAGE_SIZE}
              onTurn={(offset) => setTurned({ filter, offset })}
            />
          </>
        )}
      </Answered>
    </Panel>
  );
}
