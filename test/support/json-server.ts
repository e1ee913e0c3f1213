import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

export interface Reply {
  status?: number;
  headers?: Record<string, string>;
  /** Text is sent as it is. */
  body?: object | string;
}

/** Serves on loopback until the test ends, and gives the address. A null reply is never sent. */
export async function jsonServer(answer: (request: IncomingMessage, body: string) => Reply | null | Promise<Reply>) {
  const server = createServer(async (request, response) => {
    const reply = await answer(request, await text(request));
    if (reply === null) return;
    const { status = 200, headers, body = {} } = reply;
    response.writeHead(status, { "content-type": "application/json", ...headers });
    response.end(typeof body === "string" ? body : JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close().closeAllConnections();
  });
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
