import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { FIXTURE_LAKE, ROOT, run } from "../support/cli.js";
import { scratchFolder } from "../support/lake.js";
import { blocks, page } from "../support/manual.js";
import { startServer } from "../support/server.js";

async function succeed(cwd: string, program: string, ...args: string[]) {
  const { code, stdout, stderr } = await run(program, args, {
    cwd,
    env: { npm_config_update_notifier: "false", npm_config_audit: "false" },
  });
  expect(code, `${program} ${args.join(" ")}\n${stdout}\n${stderr}`).toBe(0);
  return stdout;
}

/** The working tree as a fresh clone would have it, with uncommitted work too. */
async function freshClone() {
  const clone = join(scratchFolder(), "clone");
  const files = await succeed(ROOT, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard");
  for (const file of files.split("\0"))
    if (file && existsSync(join(ROOT, file))) cpSync(join(ROOT, file), join(clone, file));
  return clone;
}

async function installsAndAnswers(source: string) {
  const app = join(scratchFolder(), "app");
  mkdirSync(app);
  writeFileSync(join(app, "package.json"), '{"private": true, "type": "module"}');
  await succeed(app, "npm", "install", "--prefer-offline", source);
  const installed = join(app, "node_modules/delta-lineage");
  expect(readdirSync(installed).filter((name) => !/^(LICENSE|node_modules)$/.test(name))).toEqual([
    "README.md",
    "deploy",
    "dist",
    "docs",
    "package.json",
  ]);
  expect(readFileSync(join(installed, "dist/web/licenses.md"), "utf8")).toContain("## react-dom");
  expect(readFileSync(join(installed, "dist/bundle/licenses.md"), "utf8")).toContain("## commander");
  const command = join(app, "node_modules/.bin/delta-lineage");
  expect(await succeed(app, command, "crawl", FIXTURE_LAKE)).toContain("35 new commits");
  expect(await succeed(app, command, "who", "clean_orders", "v2")).toContain("DELETE by data_governance");

  const server = await startServer(join(app, "lineage.duckdb"), [], {}, command);
  onTestFinished(async () => {
    await server.stop();
  });
  const [script = ""] = /assets\/[^"]+\.js/.exec((await server.ask("graph")).body) ?? [];
  expect([
    (await server.ask(script)).headers.get("content-type"),
    (await server.ask("api/v1/who?table=clean_orders@v2")).body.user_name,
  ]).toEqual([expect.stringContaining("javascript"), "data_governance"]);

  // The README's example is type-checked against the installed declarations, then run.
  const example = /```ts\n(.*?)```/s.exec(readFileSync(join(ROOT, "README.md"), "utf8"))?.[1] ?? "";
  writeFileSync(join(app, "example.ts"), example.replace("fixtures/lake", FIXTURE_LAKE));
  await succeed(
    app,
    join(ROOT, "node_modules/.bin/tsc"),
    "--strict",
    "--module",
    "nodenext",
    "--target",
    "es2022",
    "example.ts",
  );
  expect(await succeed(app, process.execPath, "example.js")).toContain("data_governance");
}

describe("outside the checkout", { timeout: 600_000 }, () => {
  test("the demo sets itself up in a fresh clone, and the packed tarball works", async () => {
    const clone = await freshClone();
    const shown = await succeed(clone, "npm", "run", "demo");
    expect(shown).toContain("clean_orders v2: DELETE by data_governance");
    expect(shown).toContain(blocks(page("README.md"), "text")[0]);
    await succeed(clone, "npm", "pack");
    await installsAndAnswers(join(clone, readdirSync(clone).find((name) => name.endsWith(".tgz")) ?? ""));
  });

  test("an install from a git URL builds itself and works", async () => {
    const clone = await freshClone();
    await succeed(clone, "git", "init", "--quiet");
    await succeed(clone, "git", "add", ".");
    await succeed(
      clone,
      "git",
      "-c",
      "user.name=test",
      "-c",
      "user.email=test@example.com",
      "commit",
      "--quiet",
      "-m",
      "Snapshot",
    );
    await installsAndAnswers(`git+file://${clone}`);
  });
});
