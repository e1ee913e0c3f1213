import { mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { ROOT } from "../support/cli.js";
import { FARES_CHAIN, faring, graphLake, HOSTILE, HOSTILE_SQL, REVERSING } from "../support/graph-lake.js";
import { add, info } from "../support/lake.js";
import { startServer } from "../support/server.js";
import { launchBrowser, openPage, seriousFindings } from "./support/browser.js";

const folder = realpathSync(mkdtempSync(join(tmpdir(), "delta-lineage-test-")));
let server: Awaited<ReturnType<typeof startServer>>;
let browser: Browser;
let lake: Awaited<ReturnType<typeof graphLake>>;
async function serveLake() {
  lake = await graphLake(folder, 2000);
  const spark = join(ROOT, "fixtures/spark-events/spark4");
  await lake.registry.crawl(
    ["changes", "merge_update_insert"].map((name) => join(spark, "lake/shop.db", name)),
    { lineage: { mounts: { "/lake": join(spark, "lake") } }, sparkEvents: [join(spark, "events")] },
  );
  return startServer(lake.db);
}
beforeAll(async () => {
  [server, browser] = await Promise.all([serveLake(), launchBrowser()]);
});
afterAll(async () => {
  await Promise.all([browser?.close(), server?.stop()]);
  rmSync(folder, { recursive: true });
});

async function graphOf(table: string, theme: "light" | "dark" = "light", query = {}, width = 1366) {
  const { page, errors } = await openPage(browser, theme);
  onTestFinished(() => page.close());
  await page.setViewportSize({ width, height: 768 });
  await page.goto(`${server.url}graph?${new URLSearchParams({ table, ...query })}`);
  const button = (name: string | RegExp) => page.getByRole("button", { name, exact: true });
  const node = (name: string) => page.getByRole("group", { name: `${name}, Delta table`, exact: true });
  const settled = () => page.locator('.graph[aria-busy="false"] .route-label').first().waitFor();
  await settled();
  const panel = page.getByRole("complementary", { name: "Edge" });
  return { page, errors, button, node, settled, panel };
}

/** The names of the nodes that are not wholly in the graph's window. */
const cutOff = (page: Page, selector = ".box"): Promise<string[]> =>
  page.evaluate(`[...document.querySelectorAll("${selector}")].filter((box) => {
    const [own, room] = [box, box.closest(".canvas-window")].map((each) => each.getBoundingClientRect());
    return own.left < room.left || own.right > room.right || own.top < room.top || own.bottom > room.bottom;
  }).map((box) => box.ariaLabel)`);

/** What scrolls sideways, and the parts of the page that lie on one another. */
const misfits = (page: Page): Promise<string[]> =>
  page.evaluate(`(() => {
    const all = (selector) => [...document.querySelectorAll(selector)];
    const wide = all("html, main, .graph-panel, .path-steps").filter((each) => each.scrollWidth > each.clientWidth);
    const groups = [".graph-bar > *, .graph-notices > *, .legend li, .graph-zoom, .graph-beyond, .path-steps, .graph-caveats", ".writes li > *"];
    const overlaps = groups.map(all).flatMap((parts) => parts.filter((part, at) => parts.slice(0, at).some((other) => {
      const [a, b] = [part, other].map((each) => each.getBoundingClientRect());
      return a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 1 && b.top < a.bottom - 1;
    })));
    return [...wide, ...overlaps].map((each) => each.outerHTML.slice(0, 80));
  })()`);

test("expand, column, edge and version, and the address shows the same again", async () => {
  const { page, errors, button, node, settled, panel } = await graphOf("clean");
  const before = await node("old").boundingBox();
  await button("Expand downstream of old: 3").click();
  await node("wide").waitFor();
  expect((await node("old").boundingBox())?.x).toBeCloseTo(before?.x ?? -1, 0);
  await button("Collapse downstream of old").click();
  await node("wide").waitFor({ state: "detached" });

  await button("Columns of clean").click();
  await button(/^Column of clean: amount /).click();
  await button(/^Column of gold: total /).waitFor();
  await button(/^Edge from clean to opaque: .*columns unknown, exact$/).waitFor();

  await button(/^Edge from clean to gold: .*inferred$/).press("Enter");
  expect(await panel.locator("pre").first().textContent()).toBe(HOSTILE_SQL);
  expect(await panel.getByRole("list", { name: "Columns" }).textContent()).toContain("sum(amount)");
  expect(await seriousFindings(page)).toEqual([]);
  await page.keyboard.press("Escape");
  await panel.waitFor({ state: "detached" });
  expect(await page.locator(":focus").getAttribute("aria-label")).toContain("Edge from clean to gold");

  await button("Previous version").click();
  await button("Edge from raw to clean: v1 → v1, exact").click();
  expect(await button(/^Column of clean: note /).count()).toBe(0);
  await panel.getByText(HOSTILE).waitFor();
  // The address does not hold where the window was dragged.
  const drawn = async () => (await page.locator(".graph").textContent())?.replace(/\d+ more out of sight/, "");
  const shown = await drawn();
  await page.reload();
  await panel.getByText(HOSTILE).waitFor();
  await settled();
  expect(await drawn()).toBe(shown);

  await button("Follow its data").click();
  await button(/^Edge from clean to gold: .* → v0(–1)?,/).waitFor();
  expect(await page.getByRole("link", { name: "Mark v1 as bad" }).getAttribute("href")).toBe(
    "./taint?table=clean&version=1",
  );
  expect(errors).toEqual([]);
});

test("a hub of 2,000 readers folds, and a reader is pinned from its list", async () => {
  const { page, errors, button, node } = await graphOf("hub", "dark");
  expect(await page.locator(".react-flow__node").count()).toBe(12);
  await page.setViewportSize({ width: 1366, height: 560 });
  await button(/^\d+ more out of sight$/).click();
  await button(/out of sight$/).waitFor({ state: "detached" });
  await button(/^1,990 more .* of hub$/).click();
  await page.getByRole("searchbox", { name: "Filter by name or owner" }).fill("1234");
  await button("Pin reader_1234").click();
  await node("reader_1234").waitFor();
  await button(/^1,989 more .* of hub$/).waitFor();
  expect(await seriousFindings(page)).toEqual([]);
  expect(errors).toEqual([]);
});

test("a table of 500 columns shows a few, and filters the rest", async () => {
  const { page, errors, button } = await graphOf("wide", "dark");
  await button("Columns of wide").click();
  await page.getByText("488 more").waitFor();
  await page.getByRole("searchbox", { name: "Filter the columns of wide" }).pressSequentially("499");
  await button(/^Column of wide: measure_499 /).click();
  await button(/^Column of old: amount /).waitFor();
  expect(await seriousFindings(page)).toEqual([]);
  expect(errors).toEqual([]);
});

test("hostile names stay text, on the page and in the SVG of what is on screen", async () => {
  const { page, errors, button } = await graphOf(HOSTILE);
  await button(`Columns of ${HOSTILE}`).click();
  await button(`Column of ${HOSTILE}: ${HOSTILE} string`).waitFor();
  const [download] = await Promise.all([page.waitForEvent("download"), button("Download SVG").click()]);
  const svg = readFileSync(await download.path(), "utf8");
  expect(svg).not.toContain("<img");
  expect(errors).toEqual([]);

  const labels = await page.locator(".route-label").count();
  await page.goto("about:blank");
  const texts = await page.evaluate<string[]>(
    `[...new DOMParser().parseFromString(${JSON.stringify(svg)}, "image/svg+xml").querySelectorAll("text")].map((text) => text.textContent)`,
  );
  expect(texts).toEqual(expect.arrayContaining([HOSTILE, `${HOSTILE}: string`, "ping", "pong"]));
  expect(texts.filter((text) => text.includes("→"))).toHaveLength(labels);
});

test("an edge from Spark's event log has its application and expressions, and the command for its rows", async () => {
  const { errors, button, panel } = await graphOf("merge_update_insert");
  await button(/^Edge from changes to merge_update_insert/).click();
  await panel.getByText("The plan in Spark's event log reads this source.").waitFor();
  expect(await panel.locator("dt:text('Application') + dd").textContent()).toMatch(/^nightlylocal-\d+$/);
  expect(await panel.getByRole("list", { name: "Columns" }).textContent()).toContain("concat(label, place)");
  expect(await panel.getByRole("group", { name: "Command" }).allTextContents()).toEqual([
    "delta-lineage diff merge_update_insert v0 v1 --rows",
    "delta-lineage rows changes --where true --to v0",
  ]);
  expect(errors).toEqual([]);
});

test("a line and its panel agree on certainty, columns and the writes on the way", async () => {
  const { page, errors, button, panel } = await graphOf("trips", "light", { column: "amount" });
  await button(/^Edge from trips to fares: .* some inferred, inferred$/).click();
  await panel.getByText("11 exact, 1 inferred").waitFor();
  expect(await page.locator(".route.chosen .stroke").getAttribute("class")).toContain("inferred");

  await button(/^Edge from trips to tips/).click();
  await panel.getByText("These are the columns of a definition").waitFor();
  expect(await panel.locator(".mappings [aria-current]").textContent()).toContain("amount / 10");
  expect(await panel.textContent()).not.toContain("Which columns it carries is unknown");

  await button("Previous version").click();
  await button("Follow its data").click();
  await button(/^Edge from trips to fares: v1 → v1…\d+, exact$/).click();
  await panel.getByText("On this version's way").waitFor();
  const pairs = await panel.locator(".writes li > :first-child").allTextContents();
  expect(pairs).toEqual([11, 9, 7, 5, 3, 1].map((version) => `v1 → v${version}`));
  expect(errors).toEqual([]);
});

test("a lit path is whole in the first view, and a link to it or to an edge works on a tablet and a phone", async () => {
  const { page, errors, button, node, panel, settled } = await graphOf("fares", "light", { column: "amount" }, 1280);
  await node(FARES_CHAIN.at(-1) ?? "").waitFor();
  expect(await cutOff(page)).toEqual([]);
  await page.emulateMedia({ reducedMotion: "reduce" });
  await page.goto(`${server.url}graph?table=fares`);
  await button("Columns of fares").click();
  await button(/^Column of fares: amount/).click();
  await button(/^Column of figures_for_the_board: amount/).waitFor();
  await expect.poll(() => cutOff(page), { timeout: 10_000 }).toEqual([]);
  for (const width of [768, 390]) {
    await page.setViewportSize({ width, height: 844 });
    await page.reload();
    await settled();
    expect(await misfits(page)).toEqual([]);
    expect(await cutOff(page, ".box.subject")).toEqual([]);
    const steps = page.getByRole("list", { name: "Steps of the path" }).getByRole("button");
    expect(await steps.last().textContent()).toContain("figures_for_the_board.amount");
    await steps.first().click();
    await page.waitForURL(/write=/);
    await page.reload();
    const sql = await panel.getByText("SELECT amount +").boundingBox();
    expect([sql!.width > 300, sql!.y + sql!.height < 844]).toEqual([true, true]);
    expect(await misfits(page)).toEqual([]);
    await button("Close the panel").click();
  }
  expect(await seriousFindings(page)).toEqual([]);
  expect(errors).toEqual([]);
});

test("direction marks are spelled out in nodes, panels and the picture, which also counts what it leaves out", async () => {
  const { page, errors, button, panel } = await graphOf(REVERSING, "light", { column: REVERSING });
  await button(/^Edge from rates to fees/).click();
  await panel.getByText("id + 1", { exact: true }).waitFor();
  const [download] = await Promise.all([page.waitForEvent("download"), button("Download SVG").click()]);
  const svg = readFileSync(await download.path(), "utf8");
  for (const text of [svg, await page.locator(".graph").textContent()]) {
    expect(text).toContain(String.raw`fees\u202egnp.exe`);
    expect(text).not.toContain("\u202e");
  }
  expect(svg).toContain("+1 reader not drawn");
  expect(errors).toEqual([]);
});

test("a graph that is first opened during an outage comes by itself, and in its first view", async () => {
  const { page } = await openPage(browser);
  onTestFinished(() => page.close());
  await page.clock.install();
  await page.goto(`${server.url}schema?table=fares`);
  const link = page.locator("a[href*='graph?'][href*='column=amount']");
  await link.waitFor();
  await page.route("**/*", (route) => route.abort());
  await link.click();
  await page.locator("main").getByText("The server cannot be reached.").waitFor();
  await page.clock.fastForward(5000);
  await page.locator(".outage").waitFor();
  await page.unrouteAll();
  await page.clock.fastForward(5000);
  await page.getByRole("link", { name: /^Audit v/ }).waitFor();
  await page.locator(".route-label").first().waitFor();
  expect([await page.locator(".box").count(), await cutOff(page)]).toEqual([5, []]);
});

// Last, since it adds to the lake.
test("a link shows the same write after the next crawl, and never another in its place", async () => {
  const { page, errors, button, panel } = await graphOf("fares");
  await button(/^Edge from trips to fares/).click();
  await page.waitForURL(/write=v11/);
  const newest = page.url();
  await button("Next").click();
  await panel.getByRole("listitem").filter({ hasText: "v1 → v1exact" }).getByRole("button").click();
  await panel.getByText("amount + 1 AS").waitFor();
  const older = page.url();
  expect(older).not.toContain("offset");

  lake.table("fares").commit(12, info(9, faring(12, 2)), add("f12"));
  await lake.registry.crawl(join(lake.root, "fares"));
  await page.goto(newest);
  await button("1 newer write: show the newest").waitFor();
  await panel.getByText("amount + 11 AS").waitFor();
  await page.goto(older);
  await panel.getByText("amount + 1 AS").waitFor();
  expect(await panel.locator(".writes [aria-current] > :first-child").textContent()).toBe("v1 → v1");

  for (const [instead, said] of [
    ["write=1", "This link is from an older release."],
    ["offset=10", "This link is from an older release."],
    ["write=v99-1", "The write that this link names is not on record."],
  ]) {
    await page.goto(older.replace(/write=[^&]*/, instead));
    await panel.getByText(said).waitFor();
    expect(await panel.locator("pre, [aria-current]").count()).toBe(0);
  }
  await page.goto(older.replace("table=fares", "table=ping"));
  await panel.getByRole("link", { name: "Look for it in today's graph" }).click();
  await panel.getByText("amount + 1 AS").waitFor();
  expect(errors).toEqual([]);
});
