import { type ReactNode, useEffect, useState } from "react";
import { describeRanges } from "../../core/ranges.js";
import { counted } from "../../core/words.js";
import type { EdgeStory, Runs, Scene, SceneEdge } from "../../questions/scene/types.js";
import { nameText } from "../../questions/scene/words.js";
import { addressOf, type Parameters, useParameters } from "../address.js";
import { Link, TableLink } from "../parts/link.js";
import { Answered, Empty } from "../parts/states.js";
import { Facts } from "../parts/values.js";
import { useAnswer } from "../requests.js";
import { Panel } from "./panel.js";
import { change, isPlaceOfWrite, tableIdOf } from "./view.js";
import { WriteColumns } from "./write-columns.js";
import { WriteFacts, WriteRows } from "./write-facts.js";
import { type Ends, WriteList, WRITES_PER_PAGE } from "./write-list.js";

interface EdgePanelProps extends Ends {
  readonly scene: Scene;
  readonly parameters: Parameters;
  /** The scene is still that of the last address. */
  readonly isBusy: boolean;
  readonly edge: SceneEdge;
}

export function EdgePanel({ scene, parameters, isBusy, edge, ...ends }: EdgePanelProps): ReactNode {
  const { source, target } = ends;
  const search = useParameters();
  const write = search.get("write") || null;
  const isOldLink = isPlaceOfWrite(search);
  // A page of a list that grows is no place to link to, so the address holds only the write.
  const [turned, setTurned] = useState<{ write: string | null; offset: number } | null>(null);
  const asked = useAnswer<EdgeStory>(
    "page/graph/edge",
    {
      ...(scene.is_followed && parameters),
      source: source.name,
      source_id: source.id,
      target: target.name,
      target_id: target.id,
      at: scene.at,
      write: isOldLink ? null : write,
      offset: turned?.write === write ? turned.offset : null,
      limit: WRITES_PER_PAGE,
    },
    { keep: true },
  );
  // The newest write is another after the next crawl, so the address names the one that is shown.
  const isSettled = !isBusy && !asked.isPlaceholderData && !asked.isFetching;
  const newest = write === null && !isOldLink && isSettled ? asked.data?.chosen?.key : undefined;
  useEffect(() => {
    if (newest) change({ write: newest }, { replace: true });
  }, [newest]);

  const title = (
    <>
      <TableLink name={source.name} id={source.id}>
        {nameText(source)}
      </TableLink>
      {" → "}
      <TableLink name={target.name} id={target.id}>
        {nameText(target)}
      </TableLink>
    </>
  );
  const among = scene.is_followed ? " on the way" : scene.at ? " at that time" : "";
  const when = scene.is_followed ? "on this version's way" : scene.at ? "on record for this time" : "on record";
  return (
    <Panel label="Edge" title={title}>
      {edge.status === "stopped" && <p className="graph-notice">Stopped: writes no longer make this edge.</p>}
      {edge.status === "unknown" && !scene.is_followed && source !== target && (
        <p className="graph-notice">Later writes did not record this source, so whether it is still read is unknown.</p>
      )}
      <Answered asked={asked} what="the edge">
        {(story) => {
          const chosen = isOldLink ? null : story.chosen;
          if (story.total === 0)
            return <Empty title={`No write of this edge is ${when}.`}>Choose another version.</Empty>;
          return (
            <>
              {!chosen && (
                <p className="notice" role="status">
                  {isOldLink
                    ? "This link is from an older release. It names a write by its place in the list, which changes as writes are added, so which one it meant is unknown."
                    : `The write that this link names is not ${when}.`}{" "}
                  Choose one below.
                </p>
              )}
              {scene.is_followed && edge.written && (
                <section>
                  <h3>On this version's way</h3>
                  <Facts
                    facts={[
                      ["Read", edge.read && runsInFull(edge.read)],
                      ["Written", runsInFull(edge.written)],
                    ]}
                  />
                </section>
              )}
              {chosen && <WriteFacts write={chosen} among={among} {...ends} />}
              {chosen && <WriteColumns write={chosen} other={story.columns_from} flows={edge.flows} />}
              {(story.total > 1 || !chosen) && (
                <WriteList story={story} chosen={chosen} onTurn={(offset) => setTurned({ write, offset })} {...ends} />
              )}
              {chosen && <WriteRows write={chosen} {...ends} />}
            </>
          );
        }}
      </Answered>
    </Panel>
  );
}

function runsInFull({ ranges, more_ranges: more, last }: Runs): string {
  return describeRanges(ranges) + (more > 0 ? `, and ${counted(more, "more run")} up to v${last}` : "");
}

/** As a lake grows, the first view of a table may no longer reach an edge that a link names. */
export function MissingEdgePanel({ scene, edge }: { scene: Scene; edge: string }): ReactNode {
  const search = useParameters();
  const keys = edge.split(".");
  const [centre] = keys.toReversed().flatMap((key): Parameters[] => {
    const [node, id] = [scene.nodes.find((each) => each.key === key), tableIdOf(key)];
    return node ? [{ table: node.name, id: node.id }] : id === null ? [] : [{ id }];
  });
  const there = centre && addressOf("graph", { ...centre, pin: edge, edge, write: search.get("write") });
  const isThere = there !== undefined && new URL(there, location.href).href === location.href;
  return (
    <Panel label="Edge" title="The edge is not on this graph">
      <p>
        {isThere || !there
          ? "The edge that this link names is not on record. One of its ends may since have been crawled, or given another name."
          : "The edge that this link names may lie beyond what is drawn, or belong to another time."}
      </p>
      {there && !isThere && (
        <Link className="button" href={there}>
          Look for it in today's graph
        </Link>
      )}
    </Panel>
  );
}
