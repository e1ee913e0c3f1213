import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, join } from "node:path";
import { type Browser, chromium, type Page } from "playwright-core";

const AXE = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");

/** The Chromium that CHROMIUM names, or the one on the PATH. */
export function launchBrowser() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const candidates = ["chromium", "chromium-browser"].flatMap((name) => folders.map((folder) => join(folder, name)));
  const executablePath = process.env.CHROMIUM ?? candidates.find((path) => existsSync(path));
  if (!executablePath) throw new Error("Install Chromium (apt-get install chromium), or name it in CHROMIUM.");
  const args = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
  ];
  return chromium.launch({ executablePath, args });
}

/** A laptop's window. `errors` gathers console errors, uncaught errors, dialogs, and requests to anywhere but loopback. */
export async function openPage(browser: Browser, colorScheme: "light" | "dark" = "light") {
  const page = await browser.newPage({ viewport: { width: 1366, height: 768 }, colorScheme });
  page.setDefaultTimeout(30_000);
  const errors: string[] = [];
  page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("dialog", (dialog) => void dialog.dismiss().then(() => errors.push(`dialog: ${dialog.message()}`)));
  page.on("request", (request) => /^(blob:)?http:\/\/127\.0\.0\.1:/.test(request.url()) || errors.push(request.url()));
  return { page, errors };
}

/** A theme changes only colours, so the dark one gets only the rules about them. */
export async function findingsInBothThemes(page: Page): Promise<string[]> {
  await page.emulateMedia({ colorScheme: "dark" });
  const dark = await seriousFindings(page, ["color-contrast", "link-in-text-block"]);
  await page.emulateMedia({ colorScheme: "light" });
  return [...dark, ...(await seriousFindings(page))];
}

/** What axe finds serious or critical. */
export async function seriousFindings(page: Page, runOnly?: readonly string[]): Promise<string[]> {
  const options = JSON.stringify({ resultTypes: ["violations"], runOnly });
  await page.evaluate(`globalThis.axe || (() => { ${AXE}\n })(); 0`);
  return page.evaluate(`axe.run(${options}).then(({ violations }) => violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map((node) => id + ": " + node.html.slice(0, 160) + " " + node.failureSummary)))`);
}

/** What is off the screen, scrolls sideways or spills out of its cell, on a tablet and on a phone. It leaves the window a phone's. */
export async function layoutFaults(page: Page): Promise<string[]> {
  const faults: string[] = [];
  for (const width of [768, 390]) {
    await page.setViewportSize({ width, height: 800 });
    const found: string[] =
      await page.evaluate(`new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)))
      .then(() => [...document.querySelectorAll("html, main, .bar > *, .bar a, .search-panel, .card, .list, td, .commit")]
        .filter((each) => {
          const { left, right } = each.getBoundingClientRect();
          return left < 0 || right > innerWidth || (!each.matches(".bar > *") && each.scrollWidth > each.clientWidth + 1);
        })
        .map((each) => each.outerHTML.slice(0, 120)))`);
    faults.push(...found.map((fault) => `${width}: ${fault}`));
  }
  return faults;
}
