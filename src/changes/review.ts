/** Analysis, approval and rejection. */
import type { DeltaLineageError } from "../core/errors.js";
import { fold } from "../core/reference.js";
import { counted, oneOf } from "../core/words.js";
import { impact } from "../questions/impact/query.js";
import { type Affected, EFFECTS, type Impact } from "../questions/impact/types.js";
import { describeUnknown, levelText } from "../questions/impact/words.js";
import type { Draft } from "../registry/publish/draft.js";
import { requirePossible } from "./obstacles.js";
import { requireTurn } from "./order.js";
import { queueMessages } from "./outbox.js";
import { approvedReport, reportOf, type StoredRequest } from "./requests.js";
import { checkedText, type Person, recordStep, refusal } from "./steps.js";
import { type ChangeSettings, nextStep, sameName, type StepOptions } from "./types.js";

/** One step on one request, inside one write. */
export interface Turn {
  readonly draft: Draft;
  readonly request: StoredRequest;
  readonly by: Person;
  readonly options: StepOptions;
  readonly settings: ChangeSettings;
}

/** A refusal that is returned, and not thrown, comes with a step that must be published first. */
export type Outcome = DeltaLineageError | null;

export async function analyze(turn: Turn): Promise<Outcome> {
  const { draft, request, by, options, settings } = turn;
  await requireTurn(draft, request, "analyzed", options);
  await requirePossible(draft, request);
  const report = await impactToday(turn);
  const reason =
    checkedText(options.reason, "reason") ??
    `The impact is ${levelText(report)}: ${counted(report.rows.length, "known object")}${describeUnknown(report)}.`;
  const event = await recordStep(draft, request, by, { event: "analyzed", state: "analyzed", reason, report });
  await queueMessages(draft, request, event, report.rows, settings);
  return null;
}

export async function approve(turn: Turn): Promise<Outcome> {
  const { draft, request, by, options, settings } = turn;
  await requireTurn(draft, request, "approved", options);
  if (sameName(by.actor, request.requested_by))
    throw refusal(
      `${request.id} is ${request.requested_by}'s own request, and nobody approves their own.`,
      "Ask someone else to approve it.",
    );
  await requirePossible(draft, request);
  const [analyzed, today] = [await reportOf(draft, request), await impactToday(turn)];
  const outdated = await sendBack(turn, analyzed, today);
  if (outdated) return outdated;
  const report = withOwnersOf(today, analyzed ?? today);
  const seniors = (settings.seniorApprovers ?? []).filter((name) => !sameName(name, request.requested_by));
  // A name that only looks like a senior's gets none of their rights.
  if (report.level === "critical" && !seniors.some((name) => fold(name.trim()) === fold(by.actor))) {
    const fix =
      seniors.length > 0
        ? `Ask ${oneOf(seniors)}.`
        : "List one other than the requester in the configuration, under changes.senior_approvers.";
    throw refusal(
      `The impact of ${request.id} is critical, so it needs a senior approver, and ${by.actor} is not one.`,
      fix,
    );
  }
  const event = await recordStep(draft, request, by, {
    event: "approved",
    state: "approved",
    reason: checkedText(options.reason, "reason"),
    report,
  });
  await queueMessages(draft, request, event, report.rows, settings);
  return null;
}

export async function reject({ draft, request, by, options }: Turn): Promise<Outcome> {
  await requireTurn(draft, request, "rejected", options);
  await recordStep(draft, request, by, {
    event: "rejected",
    state: "rejected",
    reason: checkedText(options.reason, "reason"),
  });
  return null;
}

/** For an approved request. */
export async function sendBackIfGrown(turn: Turn): Promise<Outcome> {
  return sendBack(turn, await approvedReport(turn.draft, turn.request), await impactToday(turn));
}

export const objectKey = ({ type, table_id, name }: Pick<Affected, "type" | "table_id" | "name">): string =>
  `${type}/${table_id ?? name}`;

/** An owner who was named after the analysis is told from here on. */
function withOwnersOf(today: Impact, report: Impact): Impact {
  const owners = new Map(today.rows.map((row) => [objectKey(row), row.owner]));
  return { ...report, rows: report.rows.map((row) => ({ ...row, owner: owners.get(objectKey(row)) ?? row.owner })) };
}

/** It has grown if it reaches anything that the report does not have, or hits something harder, whatever the count. */
async function sendBack(
  { draft, request, by }: Turn,
  report: Impact | null,
  { rows, level }: Impact,
): Promise<Outcome> {
  const before = new Map(report?.rows.map((row) => [objectKey(row), EFFECTS.indexOf(row.effect)]));
  const grown = rows.filter((row) => EFFECTS.indexOf(row.effect) < (before.get(objectKey(row)) ?? EFFECTS.length));
  if (grown.length === 0) return null;
  const names = oneOf(
    grown.map(({ type, name }) => `${type} ${name}`),
    5,
  ).replace(/ or (?=[^,]*$)/, " and ");
  const reason = `The impact has grown since the analysis, by ${names}.`;
  await recordStep(draft, request, by, { event: "outdated", state: "pending-analysis", reason, level });
  return refusal(
    `${request.id} has gone back for analysis. ${reason}`,
    nextStep({ id: request.id, state: "pending-analysis", obstacle: null, ddl: null }),
  );
}

function impactToday({ draft, request }: Turn): Promise<Impact> {
  return impact(draft, String(request.table_id), request.change, request.column_name ?? undefined);
}
