/** Who takes a step, and keeping it. */
import { randomUUID } from "node:crypto";
import { DeltaLineageError, OptionError, type OptionSyntax } from "../core/errors.js";
import { grouped } from "../core/words.js";
import type { Impact } from "../questions/impact/types.js";
import type { Draft } from "../registry/publish/draft.js";
import type { StoredRequest } from "./requests.js";
import { type ChangeEventRow, type ChangeState, type RemainingReader, type StepOptions } from "./types.js";

export type Actor = Pick<ChangeEventRow, "actor" | "actor_source">;
export type Person = Actor & { readonly actor: string };

export const CRAWL: Actor = { actor: null, actor_source: "crawl" };

const LONGEST_NAME = 200;
const LONGEST_TEXT = 10_000;

export function personOf({ as, signedIn }: StepOptions, systemUser: string | null): Person {
  const actor = (as ?? systemUser ?? "").trim().toWellFormed();
  if (/[\p{L}\p{N}]/u.test(actor) && !/[\p{Cc}\u2028\u2029]/u.test(actor) && actor.length <= LONGEST_NAME)
    return { actor, actor_source: as === undefined ? "system" : signedIn ? "sign-in" : "claimed" };
  const cause =
    as === undefined
      ? "The system user has no name."
      : `A name is one line of up to ${LONGEST_NAME} characters, with a letter or digit.`;
  throw new OptionError((option) => [cause, `Say who you are with ${option("as", "NAME")}.`]);
}

/** Null where it is blank. */
export function checkedText(
  text: string | undefined,
  what: string | ((option: OptionSyntax) => string),
): string | null {
  if (text === undefined || text.length <= LONGEST_TEXT) return text?.trim().toWellFormed() || null;
  throw new OptionError((option) => [
    `The ${typeof what === "string" ? what : what(option)} is over ${grouped(LONGEST_TEXT)} characters.`,
    "Shorten it, or give a link.",
  ]);
}

export function refusal(cause: string, fix: string): DeltaLineageError {
  return new DeltaLineageError("step-refused", cause, fix);
}

export interface Step extends Partial<Pick<ChangeEventRow, "reason" | "level" | "version" | "ddl" | "output">> {
  readonly event: ChangeEventRow["event"];
  readonly state: ChangeState;
  readonly event_id?: string;
  readonly report?: Impact;
  readonly readers?: readonly RemainingReader[] | null;
  /** For a step that claims a fresh look at the log, and had none. */
  readonly known_version?: null;
}

/** Returns the event's id. */
export async function recordStep(
  draft: Draft,
  { id, events, latest_version }: Pick<StoredRequest, "id" | "events" | "latest_version">,
  by: Actor,
  { event_id = randomUUID(), report, readers, ...step }: Step,
): Promise<string> {
  const event = {
    event_id,
    request_id: id,
    sequence: (events.at(-1)?.sequence ?? 0) + 1,
    occurred_at: Date.now(),
    known_version: latest_version,
    level: report?.level,
    affected: report?.rows.length,
    report: report && JSON.stringify(report),
    readers: readers && JSON.stringify(readers),
  };
  await draft.insert("_decisions", "change_events", [{ ...event, ...by, ...step }]);
  return event_id;
}
