/** The order of steps. */
import type { Reader } from "../registry/snapshots/read.js";
import { ddlOf } from "./ddl.js";
import { obstacleTo } from "./obstacles.js";
import type { StoredRequest } from "./requests.js";
import { refusal } from "./steps.js";
import { type ChangeState, nextStep, OPEN_STATES, type StepOptions } from "./types.js";

const ALLOWED = {
  analyzed: ["pending-analysis", "analyzed"],
  approved: ["analyzed"],
  rejected: OPEN_STATES,
  executed: ["approved", "executing"],
} as const satisfies Record<string, readonly ChangeState[]>;

const STATE_WORDS: Record<ChangeState, string> = {
  "pending-analysis": "it is pending analysis",
  analyzed: "it is analyzed, and not yet approved",
  approved: "it is already approved",
  rejected: "it was rejected",
  executing: "it is executing",
  completed: "it is completed",
  failed: "it has failed",
};

export async function requireTurn(
  reader: Reader,
  request: StoredRequest,
  step: keyof typeof ALLOWED,
  { steps }: StepOptions,
): Promise<void> {
  const { id, state, events } = request;
  if (!ALLOWED[step].some((each) => each === state)) {
    const obstacle = OPEN_STATES.includes(state) ? await obstacleTo(reader, request) : null;
    const { text: ddl } = await ddlOf(reader, request, {});
    throw refusal(`${id} cannot be ${step}: ${STATE_WORDS[state]}.`, nextStep({ id, state, obstacle, ddl }));
  }
  if (steps !== undefined && steps !== events.length)
    throw refusal(`${id} has changed since you looked at it.`, "Read it again, and then decide.");
}
