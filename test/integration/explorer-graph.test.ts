import { mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { graphLake, HOSTILE, HOSTILE_SQL } from "../support/graph-lake.js";
import { startServer } from "../support/server.js";
import { launchBrowser, openPage, seriousFindings } from "./support/browser.js";

const folder = realpathSync(mkdtempSync(join(tmpdir(), "delta-lineage-test-")));
let server: Awaited<ReturnType<typeof startServer>>;
let browser: Browser;
beforeAll(async () => {
  [server, browser] = await Promise.all([graphLake(folder, 2000).then(({ db }) => startServer(db)), launchBrowser()]);
});
afterAll(async () => {
  await Promise.all([browser?.close(), server?.stop()]);
  rmSync(folder, { recursive: true });
});

async function graphOf(table: string, theme: "light" | "dark" = "light") {
  const { page, errors } = await openPage(browser, theme);
  onTestFinished(() => page.close());
  await page.goto(`${server.url}graph?${new URLSearchParams({ table })}`);
  const button = (name: string | RegExp) => page.getByRole("button", { name, exact: true });
  const node = (name: string) => page.getByRole("group", { name: `${name}, Delta table`, exact: true });
  const settled = () => page.locator('.graph[aria-busy="false"] .route-label').first().waitFor();
  await settled();
  return { page, errors, button, node, settled };
}

test("expand, column, edge and version, and the address shows the same again", async () => {
  const { page, errors, button, node, settled } = await graphOf("clean");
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
  const panel = page.getByRole("complementary", { name: "Edge" });
  expect(await panel.locator("pre").textContent()).toBe(HOSTILE_SQL);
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
