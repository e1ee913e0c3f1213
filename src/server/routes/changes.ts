/** No route executes: that starts a program, and is left to the command line. */
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { CHANGE_FILTER, UNAPPROVED_OPTIONS } from "../../changes/options.js";
import type { Changes } from "../../api/changes.js";
import type { ChangeRequest, StepOptions } from "../../changes/types.js";
import { DeltaLineageError, hasCode } from "../../core/errors.js";
import { TABLE } from "../../core/options.js";
import { CHANGE_KINDS } from "../../questions/impact/types.js";
import { asPage, pageOf, placedPageOf } from "../paging.js";
import { PAGING, parameters, type Route, route, TEXT, TURNING } from "../route.js";
import type { Caller } from "../types.js";

const ID = TEXT.describe("A request's id, such as `cr-3fa91c07`.");
const NOTHING = z.strictObject({});
const SHOWN_WITHIN_MS = 12_000;

function signedIn({ name }: Caller): StepOptions {
  if (name !== null) return { as: name, signedIn: true };
  throw new DeltaLineageError(
    "name-needed",
    "This step needs a name, and this server has no sign-in.",
    "Configure server.tokens or server.proxy, or use `delta-lineage change`.",
  );
}

/** A busy server, or one on a bucket, answers from the last file for a moment. The caller's next question must see the step. */
async function onceShown(registry: Changes, request: ChangeRequest): Promise<ChangeRequest> {
  const isBehind = (): Promise<boolean> =>
    registry.change(request.id).then(
      ({ events }) => events.length < request.events.length,
      (error: unknown) => hasCode(error, "unknown-request"),
    );
  const until = Date.now() + SHOWN_WITHIN_MS;
  while (Date.now() < until && (await isBehind())) await sleep(100);
  return request;
}

const step = (name: "analyze" | "approve" | "reject", summary: string): Route =>
  route({
    path: `/api/v1/changes/${name}`,
    summary,
    query: NOTHING,
    body: z.strictObject({
      id: ID,
      reason: z.string().optional(),
      steps: z
        .int()
        .optional()
        .describe(
          "How many `events` you saw. The step is refused if there are others by now, so it is never taken twice.",
        ),
    }),
    response: "ChangeRequest",
    mayConflict: true,
    async run({ registry, body: { id, ...options }, caller }) {
      const request = await registry[`${name}Change`](id, { ...options, ...signedIn(caller), notify: false });
      // Nobody waits for a slow webhook. What fails stays in the registry, and is shown with the request.
      if (request.messages.some(({ delivered_at }) => delivered_at === null)) registry.notifyChanges().catch(() => {});
      return onceShown(registry, request);
    },
  });

export const CHANGE_ROUTES: readonly Route[] = [
  route({
    path: "/api/v1/changes",
    summary: "Change requests, newest first",
    query: z.strictObject({ ...parameters({ table: CHANGE_FILTER.table, state: CHANGE_FILTER.states }), ...PAGING }),
    response: "ChangeRequestRowPage",
    run: async ({ registry, query }) =>
      pageOf(await registry.changes({ table: query.table, states: query.state }), query),
  }),
  route({
    path: "/api/v1/change",
    summary: "One change request, with its report and history",
    query: z.strictObject({ id: ID }),
    response: "ChangeRequest",
    run: ({ registry, query }) => registry.change(query.id),
  }),
  route({
    path: "/api/v1/changes/unapproved",
    summary: "Breaking changes in the log that match no approved request",
    query: z.strictObject({ ...parameters(UNAPPROVED_OPTIONS), ...PAGING }),
    response: "UnapprovedChangePage",
    run: async ({ registry, query }) => asPage(await registry.unapprovedChanges(query), query),
  }),
  route({
    path: "/page/requests",
    summary: "Change requests, from one of them on",
    query: z.object({ ...parameters({ state: CHANGE_FILTER.states }), ...TURNING }),
    run: async ({ registry, query }) =>
      placedPageOf(await registry.changes({ states: query.state }), ({ id }) => id, query),
  }),
  route({
    path: "/page/unapproved",
    summary: "Unapproved changes, from one of them on",
    query: z.object({ since: TEXT.optional(), ...TURNING }),
    run: ({ explorer, query }) => explorer.unapproved(query),
  }),
  route({
    path: "/api/v1/changes",
    summary: "Ask for a change, in the caller's name",
    query: NOTHING,
    body: z.strictObject({
      ...parameters({ table: TABLE }),
      change: z.enum(CHANGE_KINDS),
      column: TEXT.optional(),
      new_name: TEXT.optional().describe("For rename-column."),
      type: TEXT.optional().describe("In Spark SQL, for add-column and alter-column."),
      description: z.string(),
      idempotency_key: TEXT.optional().describe(
        "Any text of your own. Sent again with it, the request is not made twice.",
      ),
    }),
    response: "ChangeRequest",
    async run({ registry, body: { table, new_name, idempotency_key: key, ...draft }, caller }) {
      const by = signedIn(caller);
      // First looked up as any question is, which tells nothing of this machine's disk.
      await registry.describe(table);
      const request = await registry.createChange(table, { ...draft, newName: new_name, key, ...by });
      return onceShown(registry, request);
    },
  }),
  step("analyze", "Store a request's impact as it stands, and tell the owners"),
  step("approve", "Approve someone else's request, in the caller's name"),
  step("reject", "Reject or withdraw a request, in the caller's name"),
];
