import { readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { crawledLake } from "../support/changes.js";
import { holdWriteLock, receiver, runEvent, SOON } from "../support/events.js";

const TOKEN = "steward-0123456789";
const DROP = { table: "orders", change: "drop-column", column: "code", description: "Unused" };

async function served(settings = {}) {
  const lake = await crawledLake();
  const flags = lake.flags({ server: { tokens: [{ name: "steward", env: "TOKEN" }], ...settings } });
  const server = await receiver(lake.db, flags, { TOKEN });
  const headers = { Authorization: `Bearer ${TOKEN}` };
  const ask = (path: string, body?: object) =>
    server.ask(`api/v1/${path}`, { headers, ...(body && { method: "POST", body: JSON.stringify(body) }) });
  return { lake, server, ask, flags, headers };
}

test("a busy server shows a step to the next question, and its refusals name fields", async () => {
  const { ask } = await served();
  let [asked, isOver] = [0, false];
  const client = async () => {
    for (; !isOver; asked++) await ask("who?table=orders");
  };
  const crowd = Promise.all([client(), client()]);
  await expect.poll(() => asked, SOON).toBeGreaterThan(110);
  const { id } = (await ask("changes", DROP)).body;
  const shown = await ask(`change?id=${id}`);
  isOver = true;
  await crowd;
  expect(shown.body).toMatchObject({ id, requested_by: "steward" });

  expect((await ask("changes", { ...DROP, column: undefined })).body.error.hint).toBe('Give "column".');
  expect((await ask("changes", { ...DROP, new_name: "x" })).body.error.message).toContain('takes no "new_name"');
});

test("a request and a step count once, however often they are sent, and to whichever server", async () => {
  const { lake, server, ask, flags, headers } = await served();
  const keyed = { ...DROP, idempotency_key: "first" };
  const [one, other] = await Promise.all([ask("changes", keyed), ask("changes", keyed)]);
  const { id } = one.body;
  expect(other.body.id).toBe(id);
  const analysis = { id, steps: 1 };
  const analyses = await Promise.all([ask("changes/analyze", analysis), ask("changes/analyze", analysis)]);
  expect(new Set(analyses.map(({ status }) => status))).toEqual(new Set([200, 409]));
  const rejection = { id, reason: "Needed after all", steps: 2 };
  expect((await ask("changes/reject", rejection)).status).toBe(200);

  await server.stop();
  const next = await receiver(lake.db, flags, { TOKEN });
  const post = (path: string, body: object) =>
    next.ask(`api/v1/${path}`, { headers, method: "POST", body: JSON.stringify(body) });
  expect(await post("changes", keyed)).toMatchObject({ status: 200, body: { id, state: "rejected" } });
  // A client reads 200 as "taken now", so a repeated step is refused.
  for (const answer of [
    await post("changes", { ...keyed, description: "Other words" }),
    await post("changes/analyze", analysis),
    await post("changes/reject", rejection),
  ])
    expect(answer).toMatchObject({ status: 409, body: { error: { message: expect.stringContaining(id) } } });
  expect(await lake.column("SELECT event FROM change_events ORDER BY sequence")).toEqual([
    "created",
    "analyzed",
    "rejected",
  ]);
});

test("steps that wait for another writer hold up no question, and are not taken once their time is up", async () => {
  const { lake, ask } = await served({ query_timeout: "3s" });
  const writer = await holdWriteLock(lake.db);
  const steps = Promise.all(Array.from({ length: 70 }, () => ask("changes", DROP)));
  const unless = (await steps).filter(({ status, body }) => status !== 503 || !/not taken/.test(body.error.message));
  expect(unless).toEqual([]);
  expect((await ask("tables")).status).toBe(200);

  await writer.kill();
  // The command line's step queues behind those that were given up.
  const { id } = await lake.registry.createChange("orders", { ...DROP, change: "drop-column", as: "requester" });
  expect(await lake.column("SELECT id FROM change_requests")).toEqual([id]);
});

test("a server stops while a step waits for another writer", async () => {
  const { lake, server, ask } = await served();
  expect((await ask("changes", { ...DROP, table: "orders@v0" })).status).toBe(400);
  await holdWriteLock(lake.db);
  const tickets = () => readdirSync(`${lake.db}.writers`).length;
  const before = tickets();
  const step = ask("changes", DROP).catch(() => "cut off");
  await expect.poll(tickets, SOON).toBeGreaterThan(before);
  expect(await server.stop()).toBe(0);
  expect(await step).toBe("cut off");
  expect(await lake.column("SELECT id FROM change_requests")).toEqual([]);
});

test("the server's own faults tell a signed-in caller nothing of its machine, and the log has the cause", async () => {
  const { lake, server, ask } = await served();
  const faults = [];
  for (const blocked of [`${lake.db}.writers`, `${lake.db}.events`]) writeFileSync(blocked, "");
  faults.push(await ask("changes", DROP), await ask("lineage", runEvent("a")));
  renameSync(lake.db, `${lake.db}.good`);
  faults.push(await ask("tables"));
  writeFileSync(lake.db, "some notes ".repeat(2000));
  faults.push(await ask("tables"), await ask("lineage", runEvent("a")));
  rmSync(lake.db);

  expect(faults.map(({ status, body }) => `${status} ${body.error.code}`)).toEqual(
    ["registry-failed", "storage-failed", "no-registry", "not-a-registry", "not-a-registry"].map(
      (code) => `503 ${code}`,
    ),
  );
  expect(JSON.stringify(faults)).not.toContain(lake.folder);
  await expect.poll(() => server.output.stderr, SOON).toContain(`${lake.db} could not be used`);
});
