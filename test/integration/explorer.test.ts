import { expect, onTestFinished, test } from "vitest";
import { FIXTURE_LAKE } from "../support/cli.js";
import { testLake } from "../support/lake.js";
import { startServer } from "../support/server.js";
import { launchBrowser, openPage, seriousFindings } from "./support/browser.js";

test("an incident is followed from search to taint, and its link shows a colleague the same", async () => {
  const lake = testLake();
  await lake.registry.crawl(FIXTURE_LAKE);
  const [server, browser] = await Promise.all([startServer(lake.db), launchBrowser()]);
  onTestFinished(async () => {
    await Promise.all([browser.close(), server.stop()]);
  });
  const { page, errors } = await openPage(browser);
  const findings: string[] = [];
  const check = async () => findings.push(...(await seriousFindings(page)));

  await page.goto(server.url);
  await page.getByRole("heading", { name: "Recent changes" }).waitFor();

  await page.keyboard.press("/");
  await page.keyboard.type("raw_ord");
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "Columns of raw_orders" }).click();
  await page.getByRole("button", { name: /^Column of raw_orders: total_price / }).click();
  await page.getByRole("button", { name: /^Column of agg_daily_sales: total_revenue / }).waitFor();
  await check();

  await page.getByRole("button", { name: /^Edge from raw_orders to clean_orders:/ }).click();
  const edge = page.getByRole("complementary", { name: "Edge" });
  await edge.getByText("FROM raw_orders").first().waitFor();
  await check();

  await edge.locator('a[href*="table=raw_orders"][href*="version=6"]').click();
  await page.getByRole("heading", { name: /^raw_orders v6: WRITE/ }).waitFor();
  await check();

  await page.getByRole("link", { name: "Mark as bad" }).click();
  await page.getByRole("heading", { name: "Repair plan" }).waitFor();
  const lanes = (tab = page) => tab.getByLabel("Affected tables").innerText();
  for (const { table_name, from_version } of (await lake.registry.taint("raw_orders@v6")).rows)
    await expect.poll(lanes).toMatch(new RegExp(`${table_name}[^]*v${from_version} to now`));
  await check();

  const colleague = await openPage(browser, "dark");
  await colleague.page.goto(page.url());
  await expect.poll(() => lanes(colleague.page), { timeout: 30_000 }).toBe(await lanes());
  expect([findings, errors, colleague.errors]).toEqual([[], [], []]);
});
