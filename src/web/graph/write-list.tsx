import type { ReactNode } from "react";
import type { EdgeStory, EdgeWrite, SceneNode } from "../../questions/scene/types.js";
import { VersionLink } from "../parts/link.js";
import { CertaintyBadge, Time, Unknown } from "../parts/values.js";
import { mixtureText } from "./evidence.js";
import { PanelPager } from "./panel.js";
import { change } from "./view.js";

export const WRITES_PER_PAGE = 10;

export interface Ends {
  readonly source: SceneNode;
  readonly target: SceneNode;
}

interface WriteListProps extends Ends {
  readonly story: EdgeStory;
  readonly chosen: EdgeWrite | null;
  readonly onTurn: (offset: number) => void;
}

export function WriteList({ story, chosen, onTurn, ...ends }: WriteListProps): ReactNode {
  const mixture = mixtureText(story.certainties);
  return (
    <section>
      <h3>Which version fed which</h3>
      {mixture && <p className="muted">{mixture}</p>}
      <ul className="writes" aria-label="Pairs of versions">
        {story.writes.map((write) => (
          <li key={write.place} aria-current={write.key === chosen?.key || undefined}>
            {write.is_definition ? <span>{write.evidence}</span> : <Pair write={write} {...ends} />}
            <CertaintyBadge certainty={write.certainty} />
            <button
              type="button"
              className="write-choice"
              title="Show this one's evidence, SQL and columns"
              aria-pressed={write.key === chosen?.key}
              onClick={({ currentTarget }) => {
                change({ write: write.key, offset: null }, { replace: true });
                currentTarget.closest("aside")?.scrollTo({ top: 0 });
              }}
            >
              {write.is_definition ? "as defined" : <Time at={write.time} />}
            </button>
          </li>
        ))}
      </ul>
      <PanelPager offset={story.offset} total={story.total} size={WRITES_PER_PAGE} onTurn={onTurn} />
    </section>
  );
}

export function Pair({ write, source, target }: Ends & { write: EdgeWrite }): ReactNode {
  const { source_version: read, changes_from_version: changes, certainty } = write;
  const from = changes ?? write.earliest_possible_version;
  const version = ({ name, id }: SceneNode, version: number | null, missing: string): ReactNode =>
    version === null ? (
      <Unknown>{missing}</Unknown>
    ) : id === null ? (
      `v${version}`
    ) : (
      <VersionLink name={name} id={id} version={version} />
    );
  return (
    <span>
      {changes !== null && "changes "}
      {from !== null && read !== null && from < read && <>{version(source, from, "")} to </>}
      {version(source, read, certainty === "unknown" ? "unknown" : source.type)} →{" "}
      {version(target, write.target_version, target.id === null ? target.type : "unknown")}
    </span>
  );
}
