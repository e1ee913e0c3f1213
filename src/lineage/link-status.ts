/** Whether writes still make a link. */
import type { Effect } from "../core/claim.js";
import { groupBy } from "../core/collections.js";
import { traitsOf } from "../core/evidence-kinds.js";
import type { Hop } from "../questions/trace/types.js";

export type Status = Hop["status"];

export interface StatusCommit {
  readonly version: number;
  readonly time: number;
  readonly effect: Effect;
  readonly job_id: string | null;
  readonly run_id: string | null;
  /** Whether anything says what it read, even if that is nothing. */
  readonly has_source: boolean;
}

interface StatusTable {
  readonly status: string;
  readonly commits: readonly StatusCommit[];
  readonly commitAt: ReadonlyMap<number, StatusCommit>;
}

interface StatusEdge {
  readonly target_version: number;
  readonly evidence: string;
}

interface History {
  readonly table: StatusTable;
  /** Oldest first. */
  readonly edges: readonly StatusEdge[];
  /** Whether a commit read the link's source in any way. */
  readonly readsSource: (version: number) => boolean;
}

export const NO_LOADS: readonly Effect[] = ["none", "delete", "update", "restore"];

/** For each job that has made the link, null being the writes that name none. */
export function statusByJob(link: History): Map<string | null, Status> {
  const { table, edges } = link;
  const byJob = groupBy(edges, (edge) => table.commitAt.get(edge.target_version)?.job_id ?? null);
  return new Map([...byJob].map(([job, own]) => [job, jobStatus({ ...link, edges: own })]));
}

export function statusOf(link: History): Status {
  const statuses = [...statusByJob(link).values()];
  return statuses.includes("current") ? "current" : statuses.includes("unknown") ? "unknown" : "stopped";
}

function isLoad({ effect }: StatusCommit): boolean {
  return !NO_LOADS.includes(effect);
}

/**
 * A job may read a source only now and then. So its link has stopped only when more of its writes in a row have left the
 * source out than in any earlier pause, or when a new job has overwritten the table. It has also stopped when other jobs
 * keep writing the table and this one is five times overdue.
 */
function jobStatus({ table, edges, readsSource }: History): Status {
  const newest = edges.at(-1);
  const [first, last] = [edges[0], newest].map((edge) => table.commitAt.get(edge?.target_version ?? -1));
  if (table.status !== "active" || !newest || !first || !last) return "stopped";
  const later = table.commits.filter(
    (c) => c.version > last.version && isLoad(c) && (c.run_id === null || c.run_id !== last.run_id),
  );
  if (later.length === 0) return "current";
  // A stream's idle source is missing from batch after batch.
  const { streams, sameRow } = traitsOf(newest.evidence);
  const idles = streams && later.every((commit) => commit.job_id === last.job_id);
  if (sameRow || idles) return "current";

  const had = new Set(edges.map((edge) => edge.target_version));
  const isOwnLoad = (commit: StatusCommit): boolean =>
    commit.job_id === last.job_id && commit.has_source && isLoad(commit);
  const earlierJobs = new Set<string | null>();
  let longestPause = 0;
  let pause = 0;
  for (const commit of table.commits.filter(({ version }) => version <= last.version)) {
    earlierJobs.add(commit.job_id);
    pause = had.has(commit.version) || commit.version < first.version ? 0 : pause + Number(isOwnLoad(commit));
    longestPause = Math.max(longestPause, pause);
  }
  const explained = later.filter((commit) => commit.has_source);
  const rivals = explained.filter((c) => isOwnLoad(c) || (c.effect === "overwrite" && !earlierJobs.has(c.job_id)));
  // An append from elsewhere may be a second feed, or the same run's next statement, and not a successor.
  const succeeded =
    rivals.some((c) => c.effect === "overwrite" || readsSource(c.version)) ||
    (last.job_id !== null && (last.run_id !== null || rivals.length > longestPause + 1));
  if (rivals.length > longestPause && succeeded) return "stopped";
  const usualWait = (last.time - first.time) / (had.size - 1);
  if (had.size >= 3 && (explained.at(-1)?.time ?? 0) - last.time > 5 * usualWait) return "stopped";
  return rivals.length > longestPause || explained.length < later.length ? "unknown" : "current";
}
