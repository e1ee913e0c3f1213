/** The places on a lane that can be pointed at, and what each tells. */
import type { ReactNode } from "react";
import { describeRanges } from "../../core/ranges.js";
import { isoTime } from "../../core/time.js";
import { counted } from "../../core/words.js";
import { userText } from "../../questions/audit/words.js";
import type { Band, Lane, Mark } from "../../questions/taint/types.js";
import { Facts, Time } from "../parts/values.js";
import { Sureness } from "./cells.js";

export interface Spot {
  readonly version: number;
  readonly x: number;
  readonly kind: "bad" | "begins" | "ends" | "";
  /** Null where no crawl saw the commit. */
  readonly mark: Mark | null;
  readonly band: Band | undefined;
}

export function spotsOf({ marks, bands, bad }: Lane): Spot[] {
  const spot = (version: number, x: number, mark: Mark | null): Spot => {
    const band = bands.find(({ from, to_version: to }) => from.version <= version && version <= (to ?? version));
    const ends = !band && bands.some(({ next }) => next?.version === version);
    const kind = bad?.includes(version) ? "bad" : band?.from.version === version ? "begins" : ends ? "ends" : "";
    return { version, x, kind, mark, band };
  };
  return [
    ...marks.map((mark) => spot(mark.version, mark.x, mark)),
    ...bands.flatMap(({ from }) => (from.time === null ? [spot(from.version, from.x, null)] : [])),
  ].sort((a, b) => a.version - b.version);
}

export function bandText({ from: { version }, to_version: to, certainty, runs }: Band, isGone: boolean): string {
  const versions = to === null ? `v${version} ${isGone ? "to its last" : "to now"}` : describeRanges([[version, to]]);
  return runs > 1 ? `${versions}, on and off in ${counted(runs, "run")}` : `${versions}, ${certainty}`;
}

function versionsOf({ version, mark }: Spot): string {
  return describeRanges([[version, mark?.last_version ?? version]]);
}

function stateOf({ band }: Spot): string {
  return !band ? "not known to be affected" : band.runs > 1 ? "affected on and off" : `affected, ${band.certainty}`;
}

export function spotText(lane: Lane, spot: Spot): string {
  return `${lane.table_name} ${versionsOf(spot)}: ${stateOf(spot)}`;
}

export function SpotDetails({ lane, spot }: { lane: Lane; spot: Spot }): ReactNode {
  const { mark, band, version } = spot;
  const isSeveral = mark !== null && mark.commits > 1;
  const time = (at: number): ReactNode => <Time at={isoTime(at)} seconds />;
  const began = band && (band.from.version === version ? band.reason : `since v${band.from.version}: ${band.reason}`);
  return (
    <>
      <p className="spot-title">
        <span className="name">
          {lane.table_name} {versionsOf(spot)}
        </span>
        {band?.runs === 1 ? <Sureness certainty={band.certainty} /> : <span className="muted">{stateOf(spot)}</span>}
      </p>
      <Facts
        facts={[
          ["Why", began],
          ["Commits", isSeveral ? counted(mark.commits, "commit") : mark ? undefined : "no crawl saw this one"],
          [isSeveral ? "From" : "Time", mark && time(mark.time)],
          ["To", isSeveral ? time(mark.last_time) : undefined],
          ["Operation", isSeveral ? undefined : (mark?.operation ?? null)],
          ["User", isSeveral ? undefined : mark && userText(mark)],
          ["Job", isSeveral ? undefined : (mark?.job_id ?? null)],
        ]}
      />
      <p className="cell-note">Click or press Enter for the card of v{version}. ← and → move along the lane.</p>
    </>
  );
}
