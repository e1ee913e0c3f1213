import { createHash } from "node:crypto";
import { once } from "node:events";
import { Agent, createServer, type IncomingHttpHeaders, request, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished } from "vitest";

export interface ProxiedRequest {
  readonly method: string;
  readonly url: URL;
  readonly headers: IncomingHttpHeaders;
  readonly body: Buffer;
  /** LIST for a listing, else the method. */
  readonly call: string;
  /** `bucket/key`, or for a listing `bucket/prefix`. */
  readonly path: string;
  /** How many earlier requests had the same method and URL. */
  readonly repeats: number;
}

export type Fault =
  /** An S3 error. With `forwarded`, the server has carried the request out first. */
  | { kind: "error"; status: number; code: string; detail?: string; headers?: object; forwarded?: boolean }
  /** The connection is reset, or goes silent, before any answer. */
  | { kind: "reset" | "stall"; forwarded?: boolean }
  /** The connection closes, or goes silent, after this share of the answer's body. The default is half. */
  | { kind: "cut" | "stall-body"; share?: number }
  | { kind: "rewrite"; body(original: Buffer): Uint8Array | string }
  /** An answer of the proxy's own. */
  | { kind: "answer"; status: number; headers?: object; body: Uint8Array | string };

/** Chooses what happens to a request. It may wait, or change the bucket first. Nothing means no fault. */
export type FaultPlan = (request: ProxiedRequest) => Fault | undefined | void | Promise<Fault | undefined | void>;

export interface FaultProxy {
  readonly endpoint: string;
  /** Goes on top of `minio.env`. */
  readonly env: { AWS_ENDPOINT_URL: string };
  readonly requests: ProxiedRequest[];
  /** The faults injected so far. */
  readonly faults: Fault[];
  plan: FaultPlan;
  stop(): Promise<void>;
}

export const SLOW_DOWN: Fault = { kind: "error", status: 503, code: "SlowDown" };
export const INTERNAL_ERROR: Fault = { kind: "error", status: 500, code: "InternalError" };

/** Stands on loopback in front of `upstream` until the test ends, notes each request, and injects faults. */
export async function startProxy(upstream: string, plan: FaultPlan = () => {}): Promise<FaultProxy> {
  const agent = new Agent({ keepAlive: true });
  const seen = new Map<string, number>();
  const server = createServer(async (incoming, outgoing) => {
    try {
      const { method = "GET", url: target = "/", headers } = incoming;
      const url = new URL(upstream + target);
      const body = Buffer.concat(await incoming.toArray());
      const repeats = seen.get(method + target) ?? 0;
      seen.set(method + target, repeats + 1);
      const isList = url.searchParams.has("list-type");
      const object = decodeURIComponent(url.pathname.slice(1));
      const path = isList ? `${object.replace(/\/$/, "")}/${url.searchParams.get("prefix") ?? ""}` : object;
      const noted = { method, url, headers, body, call: isList ? "LIST" : method, path, repeats };
      proxy.requests.push(noted);
      const fault = (await proxy.plan(noted)) ?? undefined;
      if (fault) proxy.faults.push(fault);
      await respond(outgoing, method, fault, async () => {
        // The Host header goes through unchanged, because it is signed.
        const [answer] = await once(request(upstream, { path: target, method, headers, agent }).end(body), "response");
        const { "transfer-encoding": _, connection: __, ...kept } = answer.headers;
        return { status: answer.statusCode, headers: kept, body: Buffer.concat(await answer.toArray()) };
      });
    } catch (error) {
      outgoing.destroy();
      // A client that was killed, or a server that was stopped, is no failure of the plan.
      if (!(error instanceof Error && "code" in error)) throw error;
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const endpoint = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const proxy: FaultProxy = {
    endpoint,
    env: { AWS_ENDPOINT_URL: endpoint },
    requests: [],
    faults: [],
    plan,
    async stop() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      agent.destroy();
      await closed;
    },
  };
  onTestFinished(() => proxy.stop());
  return proxy;
}

interface Answer {
  readonly status: number;
  readonly headers?: object;
  readonly body: Uint8Array | string;
}

async function respond(
  outgoing: ServerResponse,
  method: string,
  fault: Fault | undefined,
  forward: () => Promise<Answer>,
): Promise<void> {
  const head = ({ status, headers, body }: Answer) =>
    outgoing.writeHead(status, { ...headers, ...(method !== "HEAD" && { "content-length": Buffer.byteLength(body) }) });
  const send = (answer: Answer) => void head(answer).end(answer.body);
  if (fault && "forwarded" in fault && fault.forwarded) await forward();
  switch (fault?.kind) {
    case undefined:
      return send(await forward());
    case "answer":
      return send(fault);
    case "error": {
      const body = `<Error><Code>${fault.code}</Code><Message>Injected.</Message>${fault.detail ?? ""}</Error>`;
      return send({ status: fault.status, headers: { "content-type": "application/xml", ...fault.headers }, body });
    }
    case "rewrite": {
      const answer = await forward();
      return send({ ...answer, body: fault.body(Buffer.from(answer.body)) });
    }
    case "reset":
      return void outgoing.socket?.resetAndDestroy();
    case "stall":
      return;
    case "cut":
    case "stall-body": {
      const answer = await forward();
      const part = Buffer.from(answer.body).subarray(0, Math.floor(answer.body.length * (fault.share ?? 0.5)));
      head(answer).flushHeaders();
      outgoing.write(part, () => fault.kind === "cut" && outgoing.socket?.end());
    }
  }
}

/**
 * Gives `rate` of the requests one of `faults`. The choice follows from the seed and the request, not from the order
 * of arrival, so that a run can be repeated. No URL fails more than `most` times.
 */
export function seededFaults(seed: number, rate: number, faults: readonly Fault[], most = 3): FaultPlan {
  return ({ method, url, repeats }) => {
    const digest = createHash("sha256").update(`${seed} ${method} ${url.pathname}${url.search} ${repeats}`).digest();
    const strikes = repeats < most && digest.readUInt32BE(0) / 2 ** 32 < rate;
    return strikes ? faults[digest.readUInt32BE(4) % faults.length] : undefined;
  };
}
