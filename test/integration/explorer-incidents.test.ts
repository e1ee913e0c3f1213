import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Browser, Locator, Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { MARKUP, REVERSED, writeIncidentLake } from "../support/incident-lake.js";
import { testLake } from "../support/lake.js";
import { startServer } from "../support/server.js";
import { findingsInBothThemes, launchBrowser, layoutFaults, openPage } from "./support/browser.js";

const lake = testLake(realpathSync(mkdtempSync(join(tmpdir(), "delta-lineage-test-"))));
let server: Awaited<ReturnType<typeof startServer>>;
let browser: Browser;
let page: Page;
let errors: string[];

async function serveLake() {
  writeIncidentLake(lake);
  await lake.crawl();
  lake.table("gone").drop();
  lake.table("edited").appends(1, 1, { userName: "mallory" });
  await lake.crawl({ full: true });
  await lake.registry.addTags("raw.id", [MARKUP]);
  return startServer(lake.db);
}

beforeAll(async () => {
  [server, browser] = await Promise.all([serveLake(), launchBrowser()]);
  ({ page, errors } = await openPage(browser));
});
afterEach(() => expect(errors.splice(0)).toEqual([]));
afterAll(async () => {
  await Promise.all([browser.close(), server.stop()]);
  rmSync(lake.folder, { recursive: true });
});

const visit = (path: string) => page.goto(server.url + path);
const link = (name: string) => page.getByRole("link", { name, exact: true });
const labelled = (name: string) => page.getByLabel(name, { exact: true });
const card = (name: string) => page.locator("section", { has: page.getByRole("heading", { name }) });
const parameters = () => Object.fromEntries(new URL(page.url()).searchParams);
const textOf = async (place: Locator) => (await place.innerText()).replace(/\s+/g, " ");
const shows = (place: Locator, text: string | RegExp) =>
  expect.poll(() => textOf(place), { timeout: 20_000 }).toMatch(text);
const loaded = () => page.locator(".loading").first().waitFor({ state: "detached" });

async function enter(field: Locator, text: string) {
  await field.fill(text);
  await field.press("Enter");
}

/** The fault that a field points to. */
async function faultOf(field: Locator) {
  await field.and(page.locator("[aria-invalid]")).waitFor();
  return page.locator(`[id="${await field.getAttribute("aria-describedby")}"]`).innerText();
}

async function rowCommands(place: Locator) {
  await place.getByText("See the rows, in a terminal").click();
  return place.getByLabel("Command", { exact: true }).allInnerTexts();
}

async function expectReadable() {
  await loaded();
  expect(await layoutFaults(page)).toEqual([]);
  expect(await page.locator("main").textContent()).not.toContain("\u202e");
  await page.setViewportSize({ width: 1366, height: 768 });
}

test("the four views work from their addresses, keep markup as text, and pass axe in both themes", async () => {
  const check = async (list: string) => {
    await labelled(list).getByText(MARKUP).first().waitFor();
    expect(await findingsInBothThemes(page)).toEqual([]);
    await expectReadable();
  };

  await visit("taint?table=raw");
  // A tag on a file only hints at the user.
  await labelled("Suspects").getByText("perhaps tess").first().waitFor();
  expect(parameters()["since"]).toBe("2023-12-25T03:00:00.000Z");
  await link("Mark as bad: raw v1").first().press("Enter");
  await page.locator("main:focus-within").waitFor();
  await enter(page.getByLabel("Version in which raw is fixed"), "3");
  await page.waitForURL(/fixed_in=\d+%40v3/);
  await page.reload();
  await page.getByRole("link", { name: "raw v1: affected, certain" }).focus();
  expect(await page.getByRole("tooltip").innerText()).toContain("perhaps tess");
  await page.keyboard.press("End");
  expect(await page.getByRole("tooltip").innerText()).toContain("raw v3");
  expect(await labelled("Command").first().innerText()).toBe("delta-lineage taint raw@v1 --fixed-in raw@v3");
  await check("Repair plan");

  await link("Lineage").click();
  await page.getByText("WRITE · perhaps tess").waitFor();

  await link("Impact").click();
  await page.getByRole("button", { name: "Drop the table" }).click();
  await shows(page.locator(".verdict.warning"), /unexplained writes to \d+ tables could be readers/);
  await check("Who is hit");
  await link("Sensitive data").click();
  await check("Columns reached");
  expect(parameters()).toEqual({ tag: MARKUP });
  await link("Insights").click();
  await check("No known reader");
});

test("a chosen version is a symptom, and the suspects follow its column and period", async () => {
  await visit("versions?table=pay&version=15");
  await link("Taint").click();
  const suspects = card("Suspects");
  await shows(suspects, /pay v12 values amount is 500 to 21,200/);
  await shows(suspects, /pay v14 values email is null in 80%/);
  expect(parameters()).toEqual({ table: "pay", seen: "15" });
  expect(await labelled("Verdict").count()).toBe(0);

  await labelled("Column").selectOption("email");
  await shows(suspects, "blame pay@v15 --column email");
  expect(await textOf(suspects)).not.toContain("amount is");
  await labelled("Column").selectOption("amount");
  await labelled("Period").selectOption({ label: "The day before" });
  expect(parameters()).toMatchObject({ column: "amount", since: "2024-01-15T00:00:00.000Z" });
  await page.reload();
  await shows(suspects, "Nothing unusual is on record");
  await enter(labelled("Seen in version"), "99");
  expect(await faultOf(labelled("Seen in version"))).toBe("v99 was never seen. Choose from v0 to v15.");

  await visit(`taint?${new URLSearchParams({ table: REVERSED, seen: "15", since: "soon", column: "amount" })}`);
  await shows(suspects, /pay v12 .*\\u202egnp.exe v12 .*probably an echo of pay@v12/);
  expect(await faultOf(labelled("Period"))).toContain('"soon" is not a date');
  await expectReadable();
});

test("a column's chart tells unknown from zero, and a mark leads by keyboard to the finding and to taint", async () => {
  await visit("schema?table=pay");
  await link("Values of amount").click();
  const chart = card("amount by version");
  await shows(chart, "describes the files that one commit added");
  await shows(labelled("The chosen bar"), /^v12 .*Range 500 to 21,200 Nulls 0 of 100 rows.*amount is 500 to 21,200/);
  const unknown = chart.getByRole("button", { name: "v2: range unknown: no statistics, nulls unknown: no statistics" });
  expect([await unknown.locator("i").count(), await unknown.locator(".unknown-figures").count()]).toEqual([0, 2]);
  await chart.getByText("The chart as a table").click();
  await shows(labelled("Figures of amount"), /v13 no rows added.*v12 500 to 21,200.*v2 unknown/);
  expect(await rowCommands(chart)).toEqual([
    `delta-lineage rows pay --where '"amount" IS NOT NULL' --from v12 --to v12`,
    "delta-lineage erasure pay.amount - < values.txt",
  ]);
  expect(await findingsInBothThemes(page)).toEqual([]);
  await expectReadable();

  await chart.getByRole("button", { name: /^v11:/ }).click();
  await shows(labelled("The chosen bar"), /^v11 /);
  await page.keyboard.press("ArrowRight");
  await page.waitForURL(/point=12/);
  await link("Mark as bad: pay v12").press("Enter");
  await shows(labelled("Verdict"), "Bad data from pay v12");

  await visit("schema?table=pay&column=email");
  await shows(labelled("The chosen bar"), /^v14 (?!.*Range).*Nulls 80 of 100 rows \(80%\)/);

  // At v1, `cents` took the name of the column that was dropped.
  await visit("schema?table=swapped&version=0");
  expect(await link("Lineage of cents").getAttribute("href")).toContain("version=0&column=cents");
  await link("Values of price").click();
  await shows(card("price (since dropped) by version"), "Range 1 to 9 ");
  await visit("schema?table=swapped&column=price&point=0");
  await link("Find the cause").click();
  await shows(card("cents (now called price) by version"), "Range 100 to 900");
  await expect
    .poll(() => labelled("Column").locator("option").allTextContents())
    .toEqual(["Every column", "price", "cents"]);
});

test("the plan has every warning of the command, first, and a bad value keeps the report", async () => {
  const { plan, caveats } = await lake.registry.taint("pay@v12");
  await visit("taint?table=pay&version=12&to=3&column=nope&fixed_in=pay@v99&lanes_start=1&plan_start=1");
  await shows(labelled("What the repair costs"), /undoes 1 commit.*has a warning for 1 table/);
  const step = labelled("Repair plan").locator("> li").first();
  await shows(step, /Warning: .*undoes v13: DELETE by dpo.*good or bad.*v12 and v14 to v15.*Last clean: v11/);
  expect(await labelled("Repair plan").locator(".good").count()).toBe(0);
  const shown = (await textOf(page.getByRole("main"))).replaceAll("\\u202e", "\u202e");
  for (const text of [
    ...caveats,
    ...plan.flatMap((each) => [...each.warnings, ...each.actions.map(({ text }) => text)]),
  ])
    expect(shown).toContain(text);
  expect(await faultOf(labelled("Through version"))).toContain("The range ends before it begins.");
  expect(await faultOf(labelled("Bad column"))).toContain('pay has no column "nope"');
  await shows(labelled("Assumed repairs"), "pay v99 was never seen");
  for (const name of ["How it spread", "Repair plan"]) await shows(card(name), "is no longer in the list");
  await page.getByText("The lanes as a table").click();
  await expectReadable();

  const address = page.url();
  const fixedIn = page.getByLabel("Version in which pay is fixed");
  await enter(fixedIn, "500");
  expect(await faultOf(fixedIn)).toContain("pay v500 was never seen");
  await enter(fixedIn, "4");
  await shows(step.getByRole("alert"), "The bad data came after v11");
  await enter(labelled("Bad version"), "x");
  expect(await faultOf(labelled("Bad version"))).toContain('"x" is not a version');
  expect([page.url(), await step.count()]).toEqual([address, 1]);
  await labelled("Through version").clear();
  await labelled("Bad column").selectOption("");
  await enter(labelled("Bad version"), "latest");
  await shows(labelled("Verdict"), "Bad data from pay v15");
  expect(parameters()["version"]).toBe("15");
});

test("a version that may not be the newest is not called that", async () => {
  const doubts = labelled("Doubts about the newest version");
  await visit("versions?table=torn");
  await shows(doubts, "log goes up to v3, but nothing after v2 has been read");
  await shows(page.locator(".table-head"), "newest read: v2");
  await enter(labelled("Go to version"), "3");
  expect(await faultOf(labelled("Go to version"))).toBe("v3 has not been read. Choose from v0 to v2.");
  await link("Lineage").click();
  await page.getByRole("button", { name: "Today" }).waitFor();
  await enter(labelled("Go to version"), "9");
  expect(await faultOf(labelled("Go to version"))).toBe("v9 was never seen. Choose from v0 to v2.");
  await link("Mark v2 as bad").click();
  await shows(labelled("Repair plan"), "Warning: Its newest commits, up to v3, have not been read");
  await link("Schema").click();
  await shows(card("About"), "Last commit read");

  await visit("schema?table=gone");
  await shows(page.locator(".table-head"), "last known: v0");
  await shows(doubts, "no longer at");
});

test("a version's card shows a rewrite, and Compare works at the oldest version", async () => {
  await visit("versions?table=edited&version=1");
  await shows(labelled("Rewritten"), /userName: "?ann"? → "?mallory/);
  await shows(card("edited v1:"), (await lake.registry.who("edited@v1")).sha256 ?? "a hash");
  expect(await rowCommands(card("edited v1:"))).toEqual(["delta-lineage diff edited v0 v1 --rows"]);
  await link("Compare").click();
  await enter(labelled("To version"), "2");
  await shows(card("Difference"), "To v2");
  await card("Difference").getByText("1 file").click();
  await shows(labelled("Files added"), "deletion vector hides 3 rows");
  await expectReadable();

  await visit("versions?table=late&version=5");
  await link("Compare with v6").click();
  await shows(card("Difference"), /From v5 To v6/);
  await enter(labelled("From version"), "4");
  expect(await faultOf(labelled("From version"))).toBe("v4 was never seen. Choose from v5 to v7.");
  expect(await rowCommands(card("Difference"))).toEqual(["delta-lineage diff late v5 v6 --rows"]);
});
