import { type ReactNode, useEffect, useRef } from "react";
import { describeRanges, type Range } from "../../core/ranges.js";
import type { CommitLine, VersionTimeline } from "../../questions/overview/types.js";
import { addressWith, useParameters, versionNumber } from "../address.js";
import { Link } from "../parts/link.js";
import { firstPage } from "../parts/pager.js";
import { Badge, Time } from "../parts/values.js";
import { Operation, RowCounts, SchemaChanges, User, Writer } from "./commit-parts.js";

interface TimelineProps {
  readonly timeline: VersionTimeline;
  readonly chosen: number | null;
  /** The version that the chosen one is compared with. */
  readonly from: number | null;
}

export function Timeline({ timeline: { rows, gaps }, chosen, from }: TimelineProps): ReactNode {
  const items = [
    ...rows.map((commit) => ({
      at: commit.version,
      item: (
        <Version
          key={commit.version}
          commit={commit}
          isChosen={commit.version === chosen}
          isBase={commit.version === from}
        />
      ),
    })),
    ...gaps.map((gap) => ({ at: gap[0], item: <Gap key={gap[0]} gap={gap} /> })),
  ];
  return (
    <ol className="commits timeline" aria-label="Versions, newest first">
      {items.sort((a, b) => b.at - a.at).map(({ item }) => item)}
    </ol>
  );
}

function Version({ commit, isChosen, isBase }: { commit: CommitLine; isChosen: boolean; isBase: boolean }): ReactNode {
  const item = useRef<HTMLLIElement>(null);
  useEffect(() => {
    if (isChosen) item.current?.scrollIntoView({ block: "nearest" });
  }, [isChosen]);
  return (
    <li ref={item} className={isChosen ? "commit chosen" : "commit"}>
      <span>
        <Link
          className="name version-link"
          href={addressWith({ version: commit.version, ...firstPage() })}
          aria-current={isChosen || undefined}
        >
          v{commit.version}
        </Link>{" "}
        <Operation {...commit} /> {isBase && <Badge tone="accent">compared with</Badge>}
      </span>
      <span>
        <RowCounts {...commit} />
      </span>
      <span className="muted small">
        <User {...commit} />
        {commit.job_id !== null && (
          <>
            {" · "}
            <Writer kind="job" name={commit.job_id} />
          </>
        )}
      </span>
      <span className="muted small">
        <Time at={commit.committed_at} />
      </span>
      <SchemaChanges changes={commit.schema_changes} />
    </li>
  );
}

function Gap({ gap }: { gap: Range }): ReactNode {
  return (
    <li className="commit gap muted">
      <Badge tone="warning">gap</Badge> The registry has no commit for {describeRanges([gap])}, so who changed what
      there is unknown.
    </li>
  );
}

/** The version that the address begins a page of versions at. */
export function useStart(): number | null {
  return versionNumber(useParameters().get("start"));
}
