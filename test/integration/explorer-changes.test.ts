import { expect, onTestFinished, test } from "vitest";
import { changeLake, now, webhookReceiver } from "../support/changes.js";
import { command } from "../support/command.js";
import { metaData } from "../support/lake.js";
import { startServer } from "../support/server.js";
import { launchBrowser, layoutFaults, openPage, seriousFindings } from "./support/browser.js";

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

test("one person asks in the explorer and another approves, no typed word is lost, and the page follows the log", async () => {
  const { lake, server, post, taken } = await served(
    Object.keys(TOKENS).map((env) => ({ name: env.toLowerCase(), env, read_only: env === "VIEWER" })),
  );
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const { page, errors } = await openPage(browser);
  const button = (name: string) => page.getByRole("button", { name, exact: true });
  const reaches = (state: string) => page.getByRole("status", { name: "State" }).getByText(state).waitFor();
  const said = (text: string) => page.getByText(text).waitFor();
  const refocus = () => page.evaluate(`document.dispatchEvent(new Event("visibilitychange", { bubbles: true }))`);
  const [why, reason] = [page.getByLabel("Why is it wanted?"), page.getByLabel("Reason")];
  /** The server takes the next post, and the page never hears of it. */
  const loseReply = (path: string) =>
    page.route(`**/api/v1/${path}`, (route) => route.fetch().then(() => route.abort()), { times: 1 });
  const signIn = async (token: string) => {
    await page.getByLabel("Token").fill(token);
    await page.keyboard.press("Enter");
  };

  await page.goto(`${server.url}impact?table=orders&change=drop-column&column=code`);
  await page.getByLabel("Token").waitFor();
  expect(await seriousFindings(page)).toEqual([]);
  await signIn(TOKENS.REQUESTER);
  await why.fill(MARKUP);
  await loseReply("changes");
  await button("Create the request").click();
  await said("It is safe to send again");
  await said("has already asked to drop column code");
  await page.reload();
  await said("This is what you typed here earlier");
  expect(await why.inputValue()).toBe(MARKUP);
  await button("Create the request").dblclick();
  await button("Analyze").click();
  expect(await lake.column("SELECT description FROM change_requests")).toEqual([MARKUP]);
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
  await reason.fill("Finance has moved");
  // As after a restart, the server no longer knows the sign-in.
  await page.context().clearCookies();
  await button("Approve").click();
  await said("Your sign-in has ended. What you typed is kept");
  await signIn(TOKENS.STEWARD);

  lake.reader("late", "code");
  const wide = Array.from({ length: 26 }, (_, at) => `c${at}`);
  lake
    .table("wide")
    .create(wide, 0, {}, "wide")
    .commit(1, now(), metaData("wide", ["c0"]));
  await lake.crawl();
  await button("Approve").click();
  await said("has gone back for analysis");
  await button("Analyze").click();
  await loseReply("changes/approve");
  await button("Approve").click();
  await reaches("approved");
  await expect.poll(() => reason.inputValue()).toBe("");
  expect(await page.getByRole("alert").count()).toBe(0);
  expect((await lake.column("SELECT reason FROM change_events ORDER BY sequence")).slice(-2)).toEqual([
    expect.stringMatching(/^The impact is/),
    "Finance has moved",
  ]);
  await expect
    .poll(() => taken.map(({ event, actor }) => `${event} ${actor}`), { timeout: 30_000 })
    .toEqual(["analyzed requester", "analyzed steward", "approved steward"]);
  const doomed = await lake.approved({ column: "total" }, "totals");
  lake.dropCode();
  lake.totals.drop();
  await lake.crawl();
  await refocus();
  await reaches("completed");
  await page
    .getByRole("group", { name: "Readers left to mend" })
    .getByRole("link", { name: "by_code", exact: true })
    .waitFor();
  expect(
    await lake.column(`SELECT actor_source FROM change_events WHERE request_id = '${id}' ORDER BY sequence`),
  ).toEqual([...Array(5).fill("sign-in"), "crawl"]);

  // Its table has been dropped, so neither the command nor the page may offer to execute it.
  const { stdout } = await command(["change", "show", doomed, "--db", lake.db]);
  expect([stdout.includes(`change reject`), stdout.includes("execute")]).toEqual([true, false]);
  await expect(lake.registry.approveChange(doomed)).rejects.toMatchObject({ hint: expect.stringContaining("reject") });
  await page.getByRole("combobox", { name: "Search" }).fill(doomed);
  await page.keyboard.press("Enter");
  await said("It can no longer be carried out: totals is missing.");
  expect(await page.getByRole("main").innerText()).not.toContain("execute");
  await button("Reject").dblclick();
  await said("That is final");
  expect([await lake.state(doomed), await seriousFindings(page), await layoutFaults(page)]).toEqual([
    "approved",
    [],
    [],
  ]);
  // The same name gets there first, from another tab and with other words.
  await reason.fill("Too late");
  await page.route("**/changes/reject", (route) =>
    post("/reject", { id: doomed, reason: "It is gone" }, TOKENS.STEWARD).then(() => route.continue()),
  );
  await button("Yes, reject it").click();
  await reaches("rejected");
  await said("cannot be rejected: it was rejected");
  await said("the reason that you typed was not saved");

  await page.getByRole("link", { name: "Changes", exact: true }).click();
  await page.getByRole("link", { name: String(id) }).waitFor();
  const unapproved = page.getByRole("group", { name: "Unapproved changes" });
  await unapproved.getByText("totals").waitFor();
  await button("Next").click();
  await said("21 to 26 of 26");
  await page.getByLabel("Period").selectOption({ label: "A day ago" });
  await said("1 to 20 of 26");
  expect(new URL(page.url()).search).toMatch(/^\?since=\d{4}-[^&]+Z$/);
  const unexpected = errors.filter((error) => !/ERR_FAILED|status of 40[19]/.test(error));
  expect([await seriousFindings(page), await layoutFaults(page), unexpected]).toEqual([[], [], []]);
});
