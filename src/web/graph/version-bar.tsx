/** Chooses a version by step, slider or number, whatever the length of the history. */
import { ChevronLeft, ChevronRight } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import type { Range } from "../../core/ranges.js";
import { userText } from "../../questions/audit/words.js";
import type { KnownVersions } from "../../questions/overview/types.js";
import type { VersionStrip } from "../../questions/scene/types.js";
import { addressOf, type Subject, useParameters, versionNumber } from "../address.js";
import { Link } from "../parts/link.js";
import { Time } from "../parts/values.js";
import { VersionField } from "../parts/version-field.js";
import { useAnswer } from "../requests.js";
import { versionFault } from "../table/known-versions.js";
import { change, NO_WRITE } from "./view.js";

/** A drag passes many versions, and only the one where it rests is drawn. */
const REST_MS = 200;

/** The known version nearest to `wanted`, going up or down where it falls in a gap. */
function nearestKnown(ranges: readonly Range[], wanted: number, isUp: boolean): number {
  const above = ranges.find(([, to]) => to >= wanted);
  const below = ranges.findLast(([from]) => from <= wanted);
  const [from = 0, to = 0] = (isUp ? (above ?? below) : (below ?? above)) ?? [];
  return Math.min(to, Math.max(from, wanted));
}

function choose(version: number | null, replace = false): void {
  change({ version, ...NO_WRITE, ...(version === null && { follow: null }) }, { replace });
}

export function VersionBar({ subject, known }: { subject: Subject; known: KnownVersions }): ReactNode {
  const isFollowed = useParameters().has("follow") && subject.version !== null;
  const parameters = { subject: subject.reference, version: subject.version };
  const { data } = useAnswer<VersionStrip>("page/graph/versions", parameters, { keep: true });
  const [dragged, setDragged] = useState<number | null>(null);
  useEffect(() => {
    if (dragged === null) return;
    const timer = setTimeout(() => {
      choose(dragged, subject.version !== null);
      setDragged(null);
    }, REST_MS);
    return () => clearTimeout(timer);
  }, [dragged, subject.version]);

  const { ranges = [], commit = null } = data ?? {};
  const [first, last] = [ranges[0]?.[0], ranges.at(-1)?.[1]];
  if (first === undefined || last === undefined) return <span className="version-facts" />;
  const version = dragged ?? versionNumber(subject.version) ?? last;
  const nearest = (wanted: number): number => nearestKnown(ranges, wanted, wanted > version);
  const modes = [
    ["Today", subject.version === null, "The graph as it stands", () => choose(null)],
    [
      "As it stood",
      subject.version !== null && !isFollowed,
      `The graph when v${version} was written`,
      () => change({ version, follow: null, ...NO_WRITE }),
    ],
    [
      "Follow its data",
      isFollowed,
      `The versions that fed v${version}, and those that read it`,
      () => change({ version, follow: 1, ...NO_WRITE }),
    ],
  ] as const;
  const there = { ...subject.parameters, version };
  return (
    <>
      <div className="modes" role="group" aria-label="What the graph shows">
        {modes.map(([label, isPressed, title, onClick]) => (
          <button key={label} type="button" className="button" aria-pressed={isPressed} title={title} onClick={onClick}>
            {label}
          </button>
        ))}
      </div>
      <div className="version-steps">
        <button
          type="button"
          className="button quiet"
          aria-label="Previous version"
          aria-disabled={version <= first}
          onClick={() => version > first && choose(nearest(version - 1))}
        >
          <ChevronLeft aria-hidden />
        </button>
        <input
          type="range"
          aria-label="Version"
          aria-valuetext={`v${version}`}
          min={first}
          max={last}
          value={version}
          onChange={(event) => setDragged(nearest(event.target.valueAsNumber))}
        />
        <button
          type="button"
          className="button quiet"
          aria-label="Next version"
          aria-disabled={version >= last}
          onClick={() => version < last && choose(nearest(version + 1))}
        >
          <ChevronRight aria-hidden />
        </button>
        <VersionField
          label="Go to version"
          isBare
          value={`v${version}`}
          check={(wanted) => versionFault(known, wanted, ranges)}
          onChoose={(wanted) => choose(Number(wanted))}
        />
      </div>
      <span className="version-facts cut">
        {commit?.version === version && (
          <>
            <Time at={commit.committed_at} />
            <bdi className="muted">{[commit.operation, userText(commit)].map((fact) => fact && ` · ${fact}`)}</bdi>
          </>
        )}
      </span>
      <Link className="button" href={addressOf("versions", there)}>
        Audit v{version}
      </Link>
      <Link
        className="button"
        href={addressOf("taint", there)}
        title={`See what v${version} has reached, if it is bad`}
      >
        Mark v{version} as bad
      </Link>
    </>
  );
}
