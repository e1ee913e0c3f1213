/** Change requests: what they take and return. */
import type { S3Access, SecretSource } from "../core/access.js";
import type { Answer, TimeName } from "../core/answers.js";
import type { UserSource } from "../core/claim.js";
import type { ChangeKind, Impact, ImpactLevel, ReachedObject } from "../questions/impact/types.js";

export const CHANGE_STATES = [
  "pending-analysis",
  "analyzed",
  "approved",
  "rejected",
  "executing",
  "completed",
  "failed",
] as const;
export type ChangeState = (typeof CHANGE_STATES)[number];

/** Nothing has been run yet, and it can still be rejected. */
export const OPEN_STATES: readonly ChangeState[] = ["pending-analysis", "analyzed", "approved"];

export const CHANGE_EVENTS = [
  "created",
  "analyzed",
  "outdated",
  "approved",
  "rejected",
  "printed",
  "started",
  "ended",
  "completed",
  "failed",
] as const;

export interface Webhook extends SecretSource {
  /** What the registry calls it. The URL is never stored. */
  readonly name: string;
  /** Or else the URL is in `env` or `file`. */
  readonly url?: string;
  /** The default is json. */
  readonly format?: "json" | "slack";
  /** It hears only of changes that reach these owners. The default is every change. */
  readonly owners?: readonly string[];
}

export interface ChangeSettings {
  /** Who may approve a critical impact. */
  readonly seniorApprovers?: readonly string[];
  /** A program and its arguments. It gets the DDL on stdin, and no shell. */
  readonly executor?: readonly string[];
  /** In seconds. The default is 30 minutes. */
  readonly executorTimeout?: number;
  /** How the DDL spells a location in S3. The default is s3. */
  readonly s3Scheme?: string;
  readonly webhooks?: readonly Webhook[];
  /** For links in messages. */
  readonly explorerUrl?: string;
}

export interface StepOptions {
  /** Who takes the step. The default is the system user. */
  readonly as?: string;
  /** @internal Says that the caller has checked `as`, by a sign-in. */
  readonly signedIn?: boolean;
  readonly reason?: string;
  /** @internal The step is refused unless the request has this many steps, so that nobody approves a report that they did not see. */
  readonly steps?: number;
  /** @internal False leaves the step's messages to `notifyChanges`. */
  readonly notify?: boolean;
}

export interface ChangeDraft extends Pick<StepOptions, "as"> {
  /** @internal */
  readonly signedIn?: boolean;
  /** @internal The same name and key make one request, however often they are sent. */
  readonly key?: string;
  readonly change: ChangeKind;
  readonly description: string;
  readonly column?: string;
  /** For rename-column. Without it there is no DDL, and any new name counts. */
  readonly newName?: string;
  /** In Spark SQL, for add-column and alter-column. Without it there is no DDL, and any type counts. */
  readonly type?: string;
}

export interface ExecuteOptions extends StepOptions {
  /** S3 settings by location prefix, as for a crawl. */
  readonly access?: Readonly<Record<string, S3Access>>;
  /** Stops the executor. The log is still checked. */
  readonly signal?: AbortSignal;
}

export interface ChangeRequestRow {
  id: string;
  state: ChangeState;
  table_id: number;
  table_name: string;
  change: ChangeKind;
  column_name: string | null;
  new_name: string | null;
  data_type: string | null;
  description: string;
  requested_by: string;
  requested_at: string;
  /** Of the newest analysis, as `affected` is. */
  level: ImpactLevel | null;
  affected: number | null;
  /** Null unless an approval stands. */
  approved_by: string | null;
  approved_at: string | null;
  /** The version that made the change. A dropped table has none. */
  version: number | null;
  updated_at: string;
  /** Of the step that gave it its state. */
  reason: string | null;
}

export interface ChangeEventRow {
  request_id: string;
  sequence: number;
  event: (typeof CHANGE_EVENTS)[number];
  /** After the step. */
  state: ChangeState;
  /** Null where a crawl took the step. */
  actor: string | null;
  actor_source: "claimed" | "system" | "sign-in" | "crawl";
  occurred_at: string;
  reason: string | null;
  level: ImpactLevel | null;
  version: number | null;
  ddl: string | null;
  /** The end of what the executor wrote. */
  output: string | null;
}

export interface ChangeMessageRow {
  request_id: string;
  event: ChangeEventRow["event"];
  webhook: string;
  owners: string[];
  queued_at: string;
  attempts: number;
  delivered_at: string | null;
  /** Why the newest attempt failed, while none has worked. */
  error: string | null;
}

/** What used a column or table until it went, and has not been seen to do without it. */
export interface RemainingReader extends ReachedObject {
  job_id: string | null;
  /** `possibly` where its columns are unknown. */
  refers: "yes" | "possibly";
}

export const REFERS_WORDS = { yes: "still refers to it", possibly: "may still refer to it" } as const;

export interface ChangeRequest extends ChangeRequestRow {
  /** Null where the request does not say enough, or a name is unsafe in DDL. */
  ddl: string | null;
  /** Why an open request can no longer be carried out. Null where nothing is known to stand in its way. */
  obstacle: string | null;
  /** The newest analysis, as it stood. */
  report: Impact | null;
  /** As of today. Null until something has been removed. */
  remaining_readers: RemainingReader[] | null;
  events: ChangeEventRow[];
  messages: ChangeMessageRow[];
  caveats: string[];
}

export interface ChangeFilter {
  readonly table?: string;
  readonly states?: readonly ChangeState[];
}

export interface UnapprovedOptions {
  readonly since?: TimeName;
  readonly table?: string;
  /** Each row's impact takes a walk of the graph, so a long list is better asked for in parts. */
  readonly limit?: number;
  /** @internal */
  readonly offset?: number;
}

export interface UnapprovedChange {
  table_id: number;
  table_name: string;
  /** Null for a dropped table. */
  version: number | null;
  /** Null where no commit is known to have made it. */
  committed_at: string | null;
  user_name: string | null;
  user_source: UserSource | null;
  job_id: string | null;
  change: ChangeKind;
  /** As it was called before. */
  column_name: string | null;
  detail: string;
  /** The impact as it stood just before. */
  level: ImpactLevel;
  affected: number;
  owners: string[];
}

export interface Unapproved extends Answer<UnapprovedChange> {
  /** Before `limit` and `offset`. */
  total: number;
}

/** "drop column total of orders". */
export function describeChange(
  request: Pick<ChangeRequestRow, "change" | "table_name" | "column_name" | "new_name" | "data_type">,
): string {
  const { change, table_name: table, column_name: column, new_name: name, data_type: type } = request;
  const texts: Record<ChangeKind, string> = {
    "add-column": `add column ${column}${type === null ? "" : ` (${type})`} to ${table}`,
    "drop-column": `drop column ${column} of ${table}`,
    "alter-column": `alter column ${column} of ${table}${type === null ? "" : ` to ${type}`}`,
    "rename-column": `rename column ${column} of ${table}${name === null ? "" : ` to ${name}`}`,
    "drop-table": `drop table ${table}`,
    "truncate-table": `truncate table ${table}`,
  };
  return texts[change];
}

/** With how the name is known. */
export function actorText({ actor, actor_source }: ChangeEventRow): string {
  const sources = { claimed: "claimed", system: "system user", "sign-in": "signed in", crawl: "" };
  return actor === null ? "a crawl" : `${actor} (${sources[actor_source]})`;
}

export const obstacleText = (obstacle: string): string => `It can no longer be carried out: ${obstacle}.`;

/** What can be done next, with the commands in backticks. */
export function nextStep({
  id,
  state,
  obstacle,
  ddl,
}: Pick<ChangeRequest, "id" | "state" | "obstacle" | "ddl">): string {
  const run = (step: string): string => `\`delta-lineage change ${step} ${id}\``;
  if (obstacle !== null) return `It can no longer be carried out, so close it with ${run("reject")}.`;
  if (state === "approved" && ddl === null) return "The next step is to make the change by hand, and crawl.";
  const anew = "To try again, use `delta-lineage change create`.";
  const texts: Record<ChangeState, string> = {
    "pending-analysis": `The next step is ${run("analyze")}.`,
    analyzed: `The next step is ${run("approve")} by someone else, or ${run("reject")}.`,
    approved: `The next step is ${run("execute")}, or to make the change by hand and crawl.`,
    executing: `If its executor has ended, ${run("execute")} settles it from the log, and runs nothing.`,
    rejected: `No step follows. ${anew}`,
    failed: `No step follows. ${anew}`,
    completed: "No step follows.",
  };
  return texts[state];
}

/** Letter case, width and unseen characters do not make another person. */
export function sameName(a: string, b: string): boolean {
  const [x, y] = [a, b].map((name) =>
    name
      .normalize("NFKC")
      .replace(/[\s\p{Default_Ignorable_Code_Point}]/gu, "")
      .toLowerCase(),
  );
  return x === y;
}
