/** No route executes: that starts a program, and is left to the command line. */
import { z } from "zod";
import type { StepOptions } from "../../model/changes.js";
import { DeltaLineageError } from "../../model/errors.js";
import type { Caller } from "../../model/serving.js";
import { pageOf } from "../paging.js";
import { PAGING, type Route, repeated, route, TABLE, TEXT, timeParameter } from "../route.js";
import { CHANGE_REQUEST, CHANGE_REQUEST_ROW, CHANGE_STATE, UNAPPROVED_CHANGE } from "../schemas/changes.js";
import { pageSchema } from "../schemas/common.js";
import { CHANGE_KIND } from "../schemas/incidents.js";

const ID = TEXT.describe("A request's id, such as `cr-3fa91c07`.");
const NOTHING = z.strictObject({});

function signedIn({ name }: Caller): StepOptions {
  if (name !== null) return { as: name, signedIn: true };
  throw new DeltaLineageError(
    "name-needed",
    "This step needs a name, and this server has no sign-in.",
    "Configure server.tokens or server.proxy, or use `delta-lineage change`.",
  );
}

const step = (name: "analyze" | "approve" | "reject", summary: string): Route =>
  route({
    path: `/api/v1/changes/${name}`,
    summary,
    query: NOTHING,
    body: z.strictObject({
      id: ID,
      reason: z.string().optional(),
      steps: z.int().optional().describe("How many `events` you saw. The step is refused if there are others by now."),
    }),
    response: CHANGE_REQUEST,
    mayConflict: true,
    async run({ registry, body: { id, ...options }, caller }) {
      const request = await registry[`${name}Change`](id, { ...options, ...signedIn(caller), notify: false });
      // Nobody waits for a slow webhook. What fails stays in the registry, and is shown with the request.
      if (request.messages.some(({ delivered_at }) => delivered_at === null)) registry.notifyChanges().catch(() => {});
      return request;
    },
  });

export const CHANGE_ROUTES: readonly Route[] = [
  route({
    path: "/api/v1/changes",
    summary: "Change requests, newest first",
    query: z.strictObject({
      table: TABLE.optional(),
      state: repeated(CHANGE_STATE).describe("Only those in this state."),
      ...PAGING,
    }),
    response: pageSchema(CHANGE_REQUEST_ROW),
    run: async ({ registry, query }) =>
      pageOf(await registry.changes({ table: query.table, states: query.state }), query),
  }),
  route({
    path: "/api/v1/change",
    summary: "One change request, with its report and history",
    query: z.strictObject({ id: ID }),
    response: CHANGE_REQUEST,
    run: ({ registry, query }) => registry.change(query.id),
  }),
  route({
    path: "/api/v1/changes/unapproved",
    summary: "Breaking changes in the log that match no approved request",
    query: z.strictObject({
      table: TABLE.optional(),
      since: timeParameter("Only those made or first seen from this time on"),
      ...PAGING,
    }),
    response: pageSchema(UNAPPROVED_CHANGE),
    async run({ registry, query }) {
      const [answer, end] = [await registry.unapprovedChanges(query), query.offset + query.limit];
      return { ...answer, next_offset: end < answer.total ? end : null };
    },
  }),
  route({
    path: "/api/v1/changes",
    summary: "Ask for a change, in the caller's name",
    query: NOTHING,
    body: z.strictObject({
      table: TABLE,
      change: CHANGE_KIND,
      column: TEXT.optional(),
      new_name: TEXT.optional().describe("For rename-column."),
      type: TEXT.optional().describe("In Spark SQL, for add-column and alter-column."),
      description: z.string(),
    }),
    response: CHANGE_REQUEST,
    async run({ registry, body: { table, new_name, ...draft }, caller }) {
      const by = signedIn(caller);
      // Looked up as any question is, which tells nothing of this machine's disk.
      const { table_id } = await registry.describe(table);
      return registry.createChange(String(table_id ?? table), { ...draft, newName: new_name, ...by });
    },
  }),
  step("analyze", "Store a request's impact as it stands, and tell the owners"),
  step("approve", "Approve someone else's request, in the caller's name"),
  step("reject", "Reject or withdraw a request, in the caller's name"),
];
