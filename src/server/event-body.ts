/** Reads the body of a posted event. No refusal quotes it, since it may hold data values. */
import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import type { Context } from "hono";
import { MAX_NESTING } from "../api/receiving.js";
import { messageOf, systemCode } from "../model/errors.js";
import { type Json, jsonDepth, parseJson } from "../model/json.js";
import type { Seat } from "./event-room.js";
import { refuse, serverBusy } from "./failures.js";

const MAX_INFLATED_MB = 20;
const inflate = promisify(gunzip);
const UTF8 = new TextDecoder("utf-8", { fatal: true });

/** A response is a refusal. `wrapping` is the levels that lie around an event. */
export async function readEventBody(c: Context, wrapping: number, seat: Seat): Promise<Json | Response> {
  const bad = (message: string, hint: string): Response => refuse(c, 400, "bad-input", message, hint);
  const encoding = c.req.header("Content-Encoding")?.trim().toLowerCase() || "identity";
  if (!["identity", "gzip", "x-gzip"].includes(encoding)) {
    c.header("Accept-Encoding", "gzip");
    return refuse(c, 415, "bad-encoding", "This Content-Encoding is not supported.", "Send gzip, or plain JSON.");
  }
  const busy = (): Response => serverBusy(c, "The server has too many events to store already.");
  const stated = Number(c.req.header("Content-Length") ?? 0);
  if (!seat.take(stated)) return busy();
  const sent = new Uint8Array(await c.req.arrayBuffer());
  if (!seat.take(sent.length - stated)) return busy();
  let bytes: Uint8Array | null = sent;
  try {
    if (encoding !== "identity") {
      bytes = await seat.inTurn(async () => {
        const inflated = await inflate(sent, { maxOutputLength: MAX_INFLATED_MB << 20 });
        return seat.take(inflated.length) ? inflated : null;
      });
    }
  } catch (error) {
    if (systemCode(error) !== "ERR_BUFFER_TOO_LARGE")
      return bad(
        `The body is no whole gzip stream: ${messageOf(error)}.`,
        "Compress it, or leave out Content-Encoding.",
      );
    const message = `The body inflates to more than ${MAX_INFLATED_MB} MB.`;
    return refuse(c, 413, "too-large", message, "Send fewer events at a time, or turn off the largest facets.");
  }
  if (bytes === null) return busy();
  let text: string;
  try {
    text = UTF8.decode(bytes);
  } catch {
    return bad("The body is not UTF-8.", "Send JSON in UTF-8. If it is compressed, add Content-Encoding: gzip.");
  }
  if (jsonDepth(text) > MAX_NESTING + wrapping)
    return bad(`An event nests deeper than ${MAX_NESTING} levels.`, "Flatten it, or turn off its deepest facet.");
  try {
    return parseJson(text);
  } catch (error) {
    const [where = ""] = / at position \d+/.exec(messageOf(error)) ?? [];
    return bad(
      `The body is not valid JSON${where}.`,
      "Send one event as an object, or an array to /api/v1/lineage/batch.",
    );
  }
}
