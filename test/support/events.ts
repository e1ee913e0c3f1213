import { existsSync, readdirSync } from "node:fs";
import { expect, onTestFinished } from "vitest";
import { ROOT } from "./cli.js";
import { otherProcess } from "./other-process.js";
import { startServer } from "./server.js";

export const SOON = { timeout: 60_000, interval: 100 };

export const runEvent = (name: string, jobFacets = {}) => ({
  eventType: "COMPLETE",
  eventTime: "2024-01-01T02:00:00Z",
  run: { runId: name },
  job: { namespace: "shop", name, facets: jobFacets },
  inputs: [{ namespace: "kafka://broker", name: "clicks" }],
  outputs: [{ namespace: "postgres://db:5432", name }],
});

export const inboxOf = (db: string) => (existsSync(`${db}.events`) ? readdirSync(`${db}.events`) : []);

/** A server that ends with the test at the latest. */
export async function receiver(...args: Parameters<typeof startServer>) {
  const server = await startServer(...args);
  onTestFinished(() => server.stop("SIGKILL"));
  const post = (body: unknown, path = "", headers: Record<string, string> = {}) =>
    server.ask(`api/v1/lineage${path}`, {
      method: "POST",
      headers: { "Content-Type": "application/json", ...headers },
      body: typeof body === "string" || body instanceof Uint8Array ? (body as string) : JSON.stringify(body),
    });
  const accept = async (event: object) =>
    expect(await post(event)).toMatchObject({ status: 200, body: { accepted: 1 } });
  return { ...server, post, accept };
}

/** Another writer, in the middle of a publish until it is killed. */
export const holdWriteLock = (db: string) =>
  otherProcess(`import { writeRegistry } from "${ROOT}dist/registry/publish/publish.js";
    await writeRegistry({ file: ${JSON.stringify(db)} }, { create: true }, hold);`);
