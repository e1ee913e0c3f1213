import { expect, onTestFinished, test } from "vitest";
import { add, info, metaData, stamp, testLake } from "../support/lake.js";
import { startServer } from "../support/server.js";
import { findingsInBothThemes, launchBrowser, openPage } from "./support/browser.js";

const MARKUP = "<img src=x onerror=alert(1)>";

test("the four views work from their addresses, keep markup as text, and pass axe in both themes", async () => {
  const lake = testLake();
  const tagged = add("f1", 5000, { tags: { USER: "tess" } });
  lake
    .table("raw")
    .create(["id"])
    .appends(2, 3)
    .commit(1, info(1), metaData(`id-${lake.root}/raw`, ["id", "late"]), tagged);
  const read = stamp({ job: MARKUP, sources: [{ table: "raw", version: 1 }] });
  lake.table(MARKUP).create(["id"]).commit(1, info(1.5, read), add("f1"));
  await lake.crawl();
  await lake.registry.addTags("raw.id", [MARKUP]);
  const server = await startServer(lake.db);
  onTestFinished(async () => {
    await server.stop();
  });
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const { page, errors } = await openPage(browser);
  const check = async (list: string) => {
    await page.getByLabel(list, { exact: true }).getByText(MARKUP).first().waitFor();
    expect(await findingsInBothThemes(page)).toEqual([]);
  };

  await page.goto(`${server.url}taint?table=raw`);
  // A tag on a file only hints at the user.
  await page.getByLabel("Suspects", { exact: true }).getByText("perhaps tess").first().waitFor();
  await page.getByRole("link", { name: "Mark as bad: raw v1" }).first().press("Enter");
  await page.locator("main:focus-within").waitFor();
  await page.getByLabel("Version in which raw is fixed").fill("3");
  await page.keyboard.press("Enter");
  await page.reload();
  await page.getByRole("link", { name: "raw v1: affected, certain" }).focus();
  expect(await page.getByRole("tooltip").innerText()).toContain("perhaps tess");
  await page.keyboard.press("End");
  expect(await page.getByRole("tooltip").innerText()).toContain("raw v3");
  expect(await page.getByLabel("Command", { exact: true }).innerText()).toBe(
    "delta-lineage taint raw@v1 --fixed-in raw@v3",
  );
  await check("Repair plan");

  await page.getByRole("link", { name: "Lineage", exact: true }).click();
  await page.getByText("WRITE · perhaps tess").waitFor();

  await page.goto(`${server.url}impact?table=raw`);
  await page.getByRole("button", { name: "Drop the table" }).click();
  await check("Who is hit");
  await page.getByRole("link", { name: "Sensitive data" }).click();
  await check("Columns reached");
  await page.getByRole("link", { name: "Insights" }).click();
  await check("No known reader");
  expect(errors).toEqual([]);
});
