/** The two routes of OpenLineage's HTTP API. */
import type { Context, Hono } from "hono";
import { Receiver, type Refusal } from "../api/served.js";
import { DeltaLineageError, explained } from "../core/errors.js";
import { gauge, metric } from "../core/prometheus.js";
import { counted, grouped } from "../core/words.js";
import type { Environment, ServerOptions } from "./context.js";
import { readEventBody } from "./event-body.js";
import { EventRoom, type Seat } from "./event-room.js";
import { ownFault, refuse } from "./failures.js";
import type { MetricSources } from "./monitoring.js";
import type { BatchAnswer } from "./types.js";

export const EVENT_PATHS = { one: "/api/v1/lineage", batch: "/api/v1/lineage/batch" };

const MAX_BATCH = 10_000;
const REFUSALS_SHOWN = 10;

/** Returns what to call when the server stops. */
export async function mountEvents(
  app: Hono<Environment>,
  metrics: MetricSources,
  { address, redact, log }: ServerOptions,
  hasSignIn: boolean,
): Promise<() => Promise<void>> {
  const receiver = await Receiver.start(address, redact, log);
  const totals = { accepted: 0, refused: 0 };
  const room = new EventRoom();
  let told: string | undefined;

  const receive = async (c: Context<Environment>, isBatch: boolean, seat: Seat): Promise<Response> => {
    const events = await eventsOf(c, isBatch, seat);
    if (events instanceof Response) {
      totals.refused++;
      return events;
    }
    try {
      const refusals = await receiver.accept(events, c.var.caller.name);
      const accepted = events.length - refusals.length;
      if (accepted > 0) told = undefined;
      totals.accepted += accepted;
      totals.refused += refusals.length;
      const [first] = refusals;
      if (isBatch) return answerBatch(c, refusals, accepted);
      return first ? refuse(c, 400, "bad-input", first.fault, first.fix) : c.json({ accepted });
    } catch (error) {
      totals.refused += events.length;
      if (!(error instanceof DeltaLineageError)) throw error;
      if (told !== error.message) log(`Events cannot be accepted for now. ${explained(error)}`, "error");
      told = error.message;
      // The clients repeat a post after 500, 502, 503 and 504, and not after 507.
      return ownFault(c, 503, error, hasSignIn);
    }
  };

  app.post(EVENT_PATHS.one, (c) => room.seat((seat) => receive(c, false, seat)));
  app.post(EVENT_PATHS.batch, (c) => room.seat((seat) => receive(c, true, seat)));
  metrics.push(() =>
    [
      metric("counter", "events_accepted_total", "OpenLineage events that this server made durable.", [
        [totals.accepted],
      ]),
      metric("counter", "events_refused_total", "Those that it refused. An unreadable body counts as one.", [
        [totals.refused],
      ]),
      gauge("events_waiting", "Accepted events that are not yet published.", [receiver.counts.waiting]),
      gauge("events_set_aside", "Accepted events that made publishing fail.", [receiver.counts.setAside]),
    ].join(""),
  );
  return () => receiver.close();
}

async function eventsOf(c: Context<Environment>, isBatch: boolean, seat: Seat): Promise<unknown[] | Response> {
  const body = await readEventBody(c, Number(isBatch), seat);
  if (body instanceof Response) return body;
  if (Array.isArray(body) !== isBatch) {
    const hint = "Post one event to /api/v1/lineage, or an array of them to /api/v1/lineage/batch.";
    return refuse(c, 400, "bad-input", `The body is ${isBatch ? "no" : "an"} array.`, hint);
  }
  const events = Array.isArray(body) ? body : [body];
  if (events.length <= MAX_BATCH) return events;
  return refuse(c, 413, "too-large", `The batch has more than ${grouped(MAX_BATCH)} events.`, "Split it.");
}

/** A batch's good events are kept, since clients do not repeat after a 400. */
function answerBatch(c: Context, refusals: readonly Refusal[], accepted: number): Response {
  const failed = refusals.length;
  // A fault that may pass fails the whole batch with 503, so no single event is worth repeating.
  const answer: BatchAnswer = {
    accepted,
    status: failed === 0 ? "success" : "partial_success",
    summary: { received: accepted + failed, successful: accepted, failed, retriable: 0, non_retriable: failed },
    failed_events: refusals.map(({ index, fault, fix }) => ({ index, reason: `${fault} ${fix}`, retriable: false })),
  };
  if (failed === 0) return c.json(answer);
  const shown = refusals.slice(0, REFUSALS_SHOWN).map(({ index, fault, fix }) => `At index ${index}: ${fault} ${fix}`);
  const message = `Refused ${counted(refusals.length, "event")}, and accepted ${grouped(accepted)}. ${shown.join(" ")}`;
  return refuse(c, 400, "bad-input", message, "Mend them and post again. Repeating the others is harmless.", answer);
}
