import { Check, TriangleAlert } from "lucide-react";
import { memo, type ReactNode, useId, useState } from "react";
import { visible } from "../../core/visible.js";
import type { Band, Lane } from "../../questions/taint/types.js";
import { addressOf } from "../address.js";
import { Link, TableLink } from "../parts/link.js";
import { Badge } from "../parts/values.js";
import { moveAlong } from "../table/move-along.js";
import { BASELINE, LANE_HEIGHT, scaleOf } from "./lane-geometry.js";
import { bandText, type Spot, SpotDetails, spotsOf, spotText } from "./lane-spots.js";

interface LaneRowProps {
  readonly lane: Lane;
  readonly width: number;
  /** The room to the right of the track. */
  readonly margin: number;
  readonly onEnter: (tableId: number) => void;
}

// Roughly, at the size of the captions.
const LETTER_WIDTH = 6.6;
const SPOT_WIDTH = 380;

export const LaneRow = memo(function LaneRow({ lane, width, margin, onEnter }: LaneRowProps): ReactNode {
  const { table_id: id, table_name: table, bands } = lane;
  const [shown, setShown] = useState<number | null>(null);
  const detailsId = useId();
  const [scale, spots] = [scaleOf(width), spotsOf(lane)];
  const spot = spots.find(({ version }) => version === shown);
  // A lane is one stop for Tab, and the arrows move along it.
  const tabStop = (spot ?? spots.find(({ kind }) => kind !== "") ?? spots[0])?.version;
  return (
    <li className="lane" onPointerEnter={() => onEnter(id)} onFocus={() => onEnter(id)}>
      <div className="lane-name">
        <p title={table}>
          <TableLink name={table} id={id} />
        </p>
        <p className="muted" title={bands[0]?.reason}>
          {visible(bands[0]?.reason ?? "")}
        </p>
      </div>
      <div
        className="track"
        style={{ height: LANE_HEIGHT }}
        role="toolbar"
        aria-label={`Commits of ${table}`}
        onKeyDown={(event) => (event.key === "Escape" ? setShown(null) : moveAlong(event))}
        onPointerLeave={() => setShown(null)}
        onBlur={() => setShown(null)}
      >
        <span className="rail" style={{ top: BASELINE, left: spots[0]?.version === 0 ? scale(spots[0].x) : 0 }} />
        {bands.map((band) => {
          const left = scale(band.from.x);
          const right = band.next ? scale(band.next.x) : lane.is_gone ? scale(spots.at(-1)?.x ?? 1) + 16 : width;
          return (
            <span
              key={band.from.version}
              className={`band ${band.certainty} ${lane.is_gone ? "" : band.ending}`}
              style={{ left, width: Math.max(6, right - left), top: BASELINE }}
              title={`${bandText(band, lane.is_gone)}: ${band.reason}`}
            />
          );
        })}
        {captionsOf(lane, width, margin).map(({ left, text, tone }) => (
          <span key={left} className={`caption ${tone}`} style={{ left }}>
            {text}
          </span>
        ))}
        {spots.map((each) => (
          <Link
            key={each.version}
            className={`mark ${each.kind} ${(each.mark?.commits ?? 1) > 1 ? "several" : ""} ${each.band ? "affected" : ""}`}
            style={{ left: scale(each.x), top: BASELINE }}
            href={addressOf("versions", { table, id, version: each.version })}
            tabIndex={each.version === tabStop ? 0 : -1}
            aria-label={spotText(lane, each)}
            aria-describedby={each === spot ? detailsId : undefined}
            onPointerEnter={() => setShown(each.version)}
            onFocus={() => setShown(each.version)}
          >
            {each.kind === "ends" && <Check aria-hidden />}
          </Link>
        ))}
        {spot && (
          <div id={detailsId} role="tooltip" className="spot" style={placeOf(spot, width)}>
            <SpotDetails lane={lane} spot={spot} />
          </div>
        )}
      </div>
      <div className="lane-state">
        <State lane={lane} />
      </div>
    </li>
  );
});

function State({ lane: { bands, is_gone } }: { lane: Lane }): ReactNode {
  const last = bands.at(-1);
  if (last?.next)
    return (
      <Badge tone={last.ending === "fixed" ? "accent" : "good"}>
        <Check aria-hidden /> {endText(last)}
      </Badge>
    );
  if (is_gone) return <Badge title="The table is missing or replaced.">table is gone</Badge>;
  return (
    <Badge tone={last?.certainty === "possible" ? "warning" : "danger"}>
      <TriangleAlert aria-hidden />{" "}
      {last?.certainty === "possible"
        ? "may be affected"
        : last?.certainty === "likely"
          ? "likely affected"
          : "still affected"}
    </Badge>
  );
}

function endText({ ending, next }: Band): string {
  return `${ending === "fixed" ? "said fixed in" : "clean from"} v${next?.version}`;
}

/** The words above a lane, each in its longest form that ends before the next begins. */
function captionsOf(
  { bands, is_gone }: Lane,
  width: number,
  margin: number,
): { left: number; text: string; tone: string }[] {
  const scale = scaleOf(width);
  const all = bands.flatMap((band) => [
    {
      x: band.from.x,
      tone: "",
      texts: [bandText(band, is_gone), `v${band.from.version} ${band.certainty}`, `v${band.from.version}`],
    },
    ...(band.next && band.ending !== "changes"
      ? [{ x: band.next.x, tone: band.ending, texts: [endText(band), `v${band.next.version}`] }]
      : []),
  ]);
  return all.flatMap(({ x, tone, texts }, at) => {
    const [left, next] = [scale(x) + 8, all[at + 1]];
    // The last may run on over the state's column, which is empty at that height.
    const room = (next ? scale(next.x) : width + margin) - left;
    const text = texts.find((each) => each.length * LETTER_WIDTH <= room);
    return text === undefined ? [] : [{ left, text, tone }];
  });
}

function placeOf({ x }: Spot, track: number): { top: number; left: number; width: number } {
  const width = Math.min(SPOT_WIDTH, track);
  return { top: BASELINE + 12, left: Math.max(0, Math.min(scaleOf(track)(x) - 16, track - width)), width };
}
