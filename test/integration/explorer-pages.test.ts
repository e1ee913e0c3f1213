import { mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Browser, Locator, Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test } from "vitest";
import { browsingLake, MARKUP } from "../support/browsing-lake.js";
import { stamp, testLake } from "../support/lake.js";
import { startServer } from "../support/server.js";
import { findingsInBothThemes, launchBrowser, layoutFaults, openPage } from "./support/browser.js";

const folder = realpathSync(mkdtempSync(join(tmpdir(), "delta-lineage-test-")));
let server: Awaited<ReturnType<typeof startServer>>;
let browser: Browser;
let page: Page;
let errors: string[];

beforeAll(async () => {
  [server, browser] = await Promise.all([browsingLake(folder).then(({ db }) => startServer(db)), launchBrowser()]);
  ({ page, errors } = await openPage(browser));
});
afterEach(() => expect(errors.splice(0)).toEqual([]));
afterAll(async () => {
  await Promise.all([browser.close(), server.stop()]);
  rmSync(folder, { recursive: true });
});

const visit = (path: string) => page.goto(server.url + path);
const link = (name: string) => page.getByRole("link", { name, exact: true });
const card = (name: string) => page.locator("section", { has: page.getByRole("heading", { name }) });
const parameters = () => Object.fromEntries(new URL(page.url()).searchParams);
/** Makes the page poll at once. */
const refocus = () => page.evaluate(`document.dispatchEvent(new Event("visibilitychange", { bubbles: true }))`);
const shows = (place: Locator, text: string | RegExp) =>
  expect.poll(async () => (await place.innerText()).replace(/\s+/g, " "), { timeout: 20_000 }).toMatch(text);

async function expectAccessible() {
  await page.locator(".loading").first().waitFor({ state: "detached" });
  expect(await findingsInBothThemes(page)).toEqual([]);
}

/** The browser logs each refused request. */
function expectRefusals(status: number) {
  expect(new Set(errors.splice(0).map((error) => /status of (\d+)/.exec(error)?.[1]))).toEqual(new Set([`${status}`]));
}

test("the home page, and search by keyboard", async () => {
  await visit("");
  await shows(card("Last crawl"), "Every table checked since");
  await shows(card("Recent schema changes"), "renamed price to amount");
  await shows(card("Coverage"), /Who wrote it \d+%.*To raise it/);
  await shows(card("Problems"), "gappy");
  await page.keyboard.press("/");
  await page.keyboard.type("orders");
  await shows(page.getByRole("search"), "5 matches");
  await expectAccessible();
  await page.keyboard.press("ArrowUp");
  await page.keyboard.press("ArrowUp");
  await shows(page.getByRole("option", { selected: true }), "load_orders");
  await page.keyboard.press("Enter");
  await shows(page.getByRole("main"), /Activity.*59 found/);
  expect(parameters()).toEqual({ job: "load_orders" });
  await page.getByLabel("Since").selectOption({ label: "A day ago" });
  expect(parameters()["since"]).toMatch(/^\d{4}-.*Z$/);
  await shows(page.getByRole("main"), "No commit on record matches");
  await page.getByLabel("Since").selectOption({ label: "Any time" });
  await page.getByLabel("Commits", { exact: true }).waitFor();
  await expectAccessible();

  await page.keyboard.press("Control+k");
  await page.keyboard.type("raw");
  await page.getByRole("listbox").waitFor();
  await page.keyboard.press("Escape");
  await page.getByRole("listbox").waitFor({ state: "detached" });
});

test("Enter waits for the answer to what was typed", async () => {
  await visit("problems");
  await shows(page.getByRole("list", { name: "Problems" }), "history-gap");
  const box = page.getByRole("combobox", { name: "Search" });
  await box.fill("orders");
  await page.getByRole("listbox").waitFor();
  let release = () => {};
  const released = new Promise<void>((resolve) => (release = resolve));
  await page.route(/search\?q=orders\.amount/, (route) => released.then(() => route.continue()), { times: 1 });
  const asked = page.waitForRequest(/search\?q=orders\.amount/);
  await box.fill("orders.amount");
  await box.press("Enter");
  await asked;
  expect(parameters()).toEqual({});
  release();
  await page.waitForURL(/graph/);
  expect(parameters()).toMatchObject({ table: "orders", column: "amount" });
});

test("the timeline, a version's card and a diff", async () => {
  await visit("versions?table=orders&version=3");
  await shows(page.getByRole("main"), "51 to 62 of 62");
  await shows(card("orders v3:"), /alice@example.com \(as stamped.*billing.invoices/);
  await page.getByRole("button", { name: "Previous" }).click();
  await link("v60").click();
  await shows(card("orders v60:"), /bob \(recorded by the engine\).*renamed price to amount/);
  expect(await link("Mark as bad").getAttribute("href")).toBe("./taint?table=orders&version=60");
  expect(await link("Lineage at this version").getAttribute("href")).toBe("./graph?table=orders&version=60");

  await link("Compare").click();
  await page.getByLabel("From version").fill("2");
  await page.keyboard.press("Enter");
  await shows(card("Difference"), /Rows 30 600 \+570.*dropped fax.*57 files/);
  await expectAccessible();
  await page.goBack();
  await shows(card("Difference"), "From v59");
  await link("Back to the newest (v61)").click();
  await shows(card("orders v61:"), "10 deleted");

  await visit("versions?table=gappy");
  await shows(page.getByRole("list", { name: "Versions" }), /v5 .* no commit for v1 to v4.* v0/);
});

test("the schema of a past version", async () => {
  await visit("schema?table=orders&version=3");
  await shows(card("5 columns at v3"), /price string money now called amount.*city.*day date partition.*since dropped/);
  await shows(card("Schema changes"), /v60 bob.*renamed price to amount/);
  await shows(card("About"), "shop-team");
  expect(await link("Impact of dropping price").getAttribute("href")).toContain("column=amount");
  await expectAccessible();
});

test("the list of tables leads to an outside source, which has no versions", async () => {
  await visit("tables");
  await page.getByLabel("Filter").fill("billing");
  await shows(page.getByRole("main"), " 1 found");
  await expectAccessible();
  await link("billing.invoices").click();
  await shows(page.getByRole("navigation", { name: "About this table" }), /^Lineage Impact$/);
});

test("markup stays text", async () => {
  await visit(`versions?${new URLSearchParams({ table: MARKUP.table })}`);
  await shows(page.getByRole("heading", { level: 1 }), MARKUP.table);
  await shows(card(`by ${MARKUP.user}`), MARKUP.sql);
  await page.getByRole("combobox", { name: "Search" }).fill("alert(");
  await shows(page.getByRole("option"), MARKUP.table);
  expect(await page.locator("main :is(img, script, b), [role=search] img").count()).toBe(0);
});

test("an unknown table is explained once", async () => {
  await visit("schema?table=odrers");
  await link("Open orders").waitFor();
  expect(await page.getByRole("alert").allInnerTexts()).toEqual([expect.stringContaining("Did you mean orders")]);
  expectRefusals(404);
});

test("what failed while the server was away is asked again when it is back", async () => {
  await visit("problems");
  await page.getByRole("list", { name: "Problems" }).waitFor();
  await page.context().setOffline(true);
  await link("Tables").click();
  await refocus();
  await page.getByText("What is shown may be out of date").waitFor();
  await page.getByRole("button", { name: "Try again" }).waitFor();
  await page.context().setOffline(false);
  await refocus();
  await link("raw_orders").waitFor();
  expect(errors.splice(0).filter((error) => !error.includes("DISCONNECTED"))).toEqual([]);
});

test("a page's address names its first row, and a filter starts over and ignores outer spaces", async () => {
  await visit("activity");
  await page.getByRole("button", { name: "Next" }).click();
  await shows(page.getByRole("main"), /51 to \d+ of/);
  expect(parameters()).toEqual({ start: expect.stringMatching(/^\d+\.\d+$/) });
  await page.getByLabel("User").fill("bob ");
  await shows(page.getByRole("main"), " 2 found");
  expect([parameters(), await page.getByLabel("User").inputValue()]).toEqual([{ user: "bob" }, "bob "]);

  // An older link has an offset, and one past the end shows the last page.
  await visit("activity?offset=400");
  await shows(page.getByRole("main"), /51 to (\d+) of \1/);
  await visit("schema?table=orders&offset=400");
  await page.getByRole("cell", { name: "order_id" }).first().waitFor();
});

test("a mistyped path says so, and leads on", async () => {
  await visit("tabels/?filter=gappy");
  await shows(page.getByRole("main"), "There is no such page");
  expect(await link("Go to the home page").evaluate((home: any) => home.href)).toBe(server.url);
  await link("Open /tables").click();
  await shows(page.getByRole("main"), " 1 found");
  expectRefusals(404);
});

test("the lake's pages and search fit a tablet and a phone", async () => {
  onTestFinished(() => page.setViewportSize({ width: 1366, height: 768 }));
  for (const path of ["", "tables", "activity", "problems"]) {
    await visit(path);
    await page.locator("main :is(td, .commit)").first().waitFor();
    expect(await layoutFaults(page), path).toEqual([]);
  }
  await page.getByRole("combobox", { name: "Search" }).fill("orders");
  await page.getByRole("listbox").waitFor();
  expect(await layoutFaults(page)).toEqual([]);
});

test("a hung server is reported, what is shown stays, and what was opened meanwhile comes when it is back", async () => {
  const { page: tab, errors: faults } = await openPage(browser);
  onTestFinished(() => tab.close());
  await tab.clock.install();
  const main = tab.getByRole("main");
  const passes = (milliseconds: number, until: Locator) =>
    expect
      .poll(() => tab.clock.fastForward(milliseconds).then(() => until.isVisible()), { timeout: 30_000, interval: 100 })
      .toBe(true);
  await tab.goto(`${server.url}tables`);
  await shows(main, "raw_orders");

  // These requests are never answered, as when their connections have died.
  let isHung = true;
  await tab.route("**/*", (route) => (isHung ? undefined : route.continue()));
  const warning = tab.getByText("The server is not answering. What is shown may be out of date.");
  await passes(5000, warning);
  await tab.getByLabel("Show", { exact: true }).selectOption("gone");
  await shows(main, /Looking….*raw_orders/);
  await tab.getByRole("link", { name: "raw_orders" }).click();
  await shows(main, "Loading");
  isHung = false;
  await passes(1500, tab.getByRole("button", { name: /^Edge from orders to raw_orders/ }));
  await warning.waitFor({ state: "detached" });
  expect(faults).toEqual([]);
});

test("the home page goes from no registry to a first step, and then to losses", async () => {
  const lake = testLake();
  const empty = await startServer(lake.db);
  onTestFinished(async () => {
    await page.goto("about:blank");
    await empty.stop();
  });
  await page.goto(empty.url);
  await shows(page.getByRole("main"), "delta-lineage crawl");
  const first = lake.table("first").create(["id", "pay\u202ement"], 0, stamp({ user: "ana" }));
  first.appends(1, 1, stamp({ user: "ana" }));
  const turned = lake.table("re\u202eversed").create();
  await lake.crawl();
  await refocus();
  await shows(card("Recent changes"), "first v1");
  await shows(card("What to do first"), `delta-lineage crawl ${lake.root} --spark-events`);
  expect(await card("of history").count()).toBe(0);

  turned.drop();
  for (const path of [first.path(0), first.path(1)])
    writeFileSync(path, readFileSync(path, "utf8").replace("ana", "eve"));
  await lake.crawl();
  await refocus();
  await shows(card("3 losses of history"), /2 rewritten commits first v0 and 1 more.*1 dropped table re\\u202eversed/);
  await expectAccessible();
  await link("Details of the losses").click();
  await shows(page.getByRole("main"), /3 found.*log-rewritten.*table-dropped/);

  // No page shows a direction mark as it is, and links still carry it.
  const marks = async () => `${await page.title()} ${await page.locator("body").innerText()}`.match(/\u202e/g);
  await link("re\\u202eversed").click();
  await expect.poll(() => page.title()).toContain("re\\u202eversed");
  expect([await marks(), parameters()["table"]]).toEqual([null, "re\u202eversed"]);
  await page.goto(`${empty.url}impact?table=first&change=drop-column&column=pay%E2%80%AEment`);
  await shows(page.getByRole("main"), /pay\\u202ement.*Request this change/);
  expect(await marks()).toBeNull();
  expect(errors.splice(0).filter((error) => !error.includes("status of 503"))).toEqual([]);
});
