import { expect, onTestFinished, test } from "vitest";
import { changeLake, webhookReceiver } from "../support/changes.js";
import { startServer } from "../support/server.js";
import { launchBrowser, openPage, seriousFindings } from "./support/browser.js";

const TOKENS = { REQUESTER: "requester-0123456789", STEWARD: "steward-0123456789", VIEWER: "viewer-0123456789" };
const MARKUP = "<img src=x onerror=alert(1)> Unused";

async function served(tokens: object[]) {
  const [lake, receiver] = [changeLake(), await webhookReceiver()];
  await lake.crawl();
  const server = await startServer(
    lake.db,
    lake.flags({ server: { tokens }, changes: { webhooks: receiver.url } }),
    TOKENS,
  );
  onTestFinished(async () => {
    await server.stop();
  });
  const post = (path: string, body: object, token = "") =>
    server.ask(`api/v1/changes${path}`, {
      method: "POST",
      body: JSON.stringify(body),
      headers: { Authorization: `Bearer ${token}` },
    });
  return { lake, server, post, ...receiver };
}

test("with no sign-in, requests can be read and no step can be taken", async () => {
  const { lake, server, post } = await served([]);
  const id = await lake.analyzed();
  expect((await server.ask("api/v1/changes")).body.rows).toMatchObject([{ id, state: "analyzed" }]);
  const refusals = [
    await post("", { table: "orders", change: "drop-table", description: "x" }),
    await post("/approve", { id }),
    await post("/reject", { id }),
  ];
  expect(refusals.map(({ status, body }) => [status, body.error.code])).toEqual(Array(3).fill([403, "name-needed"]));
  expect((await post("/execute", { id })).status).toBe(404);
});

test("one person asks in the explorer, another approves, and the page follows the log", async () => {
  const { lake, server, post, taken } = await served(
    Object.keys(TOKENS).map((env) => ({ name: env.toLowerCase(), env, read_only: env === "VIEWER" })),
  );
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const { page, errors } = await openPage(browser);
  const button = (name: string) => page.getByRole("button", { name, exact: true });
  const reaches = (state: string) => page.getByRole("status", { name: "State" }).getByText(state).waitFor();
  const signIn = async (token: string) => {
    await page.getByLabel("Token").fill(token);
    await page.keyboard.press("Enter");
  };

  await page.goto(`${server.url}impact?table=orders&change=drop-column&column=code`);
  await page.getByLabel("Token").waitFor();
  expect(await seriousFindings(page)).toEqual([]);
  await signIn(TOKENS.REQUESTER);
  await page.getByLabel("Why is it wanted?").fill(MARKUP);
  await button("Create the request").click();
  await button("Analyze").click();
  await reaches("analyzed");
  await page.getByText(MARKUP).waitFor();
  expect([await button("Approve").isDisabled(), await seriousFindings(page)]).toEqual([true, []]);

  const id = new URL(page.url()).searchParams.get("request");
  const attempts = [
    post("/approve", { id }, TOKENS.REQUESTER),
    post("/approve", { id }, TOKENS.VIEWER),
    post("/approve", { id, as: "steward" }, TOKENS.REQUESTER),
  ];
  expect((await Promise.all(attempts)).map(({ status }) => status)).toEqual([409, 403, 400]);

  await button("Sign out").click();
  await signIn(TOKENS.STEWARD);
  await button("Approve").click();
  await reaches("approved");
  await expect
    .poll(() => taken.map(({ event, actor }) => `${event} ${actor}`), { timeout: 30_000 })
    .toEqual(["analyzed requester", "approved steward"]);
  lake.dropCode();
  lake.totals.drop();
  await lake.crawl();
  await reaches("completed");
  await page
    .getByRole("group", { name: "Readers left to mend" })
    .getByRole("link", { name: "by_code", exact: true })
    .waitFor();
  expect(await lake.column("SELECT actor_source FROM change_events ORDER BY sequence")).toEqual([
    "sign-in",
    "sign-in",
    "sign-in",
    "crawl",
  ]);

  await page.getByRole("link", { name: "Changes", exact: true }).click();
  await page.getByRole("link", { name: String(id) }).waitFor();
  await page.getByRole("group", { name: "Unapproved changes" }).getByText("totals").waitFor();
  expect([await seriousFindings(page), errors]).toEqual([[], []]);
});
