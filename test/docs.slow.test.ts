import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT, shell } from "./support/cli.js";
import { command } from "./support/command.js";
import { testLake } from "./support/lake.js";
import { blocks, page } from "./support/manual.js";

test("the manual's commands run", { timeout: 300_000 }, async () => {
  const { folder } = testLake();
  for (const name of ["lake", "repository", "dbt"])
    cpSync(join(ROOT, "fixtures", name), join(folder, "fixtures", name), { recursive: true });
  cpSync(join(ROOT, "scripts/check-seal.py"), join(folder, "scripts/check-seal.py"));
  // The last one sets a redaction key.
  const pages = [
    "commands",
    "questions",
    "changes",
    "audit",
    "operations",
    "repository",
    "large-lakes",
    "registry",
    "retention",
  ];
  const commands = blocks(pages.map((name) => page(`docs/${name}.md`)).join(""), "sh").join("");
  expect(await shell(commands, { cwd: folder })).toMatchObject({ code: 0 });

  const offered = [...(await command(["--help"])).stdout.matchAll(/^ {2}([a-z]+) {2}/gm)].map(([, name]) => name);
  expect(offered.length).toBeGreaterThan(5);
  // docs.test.ts runs this one.
  const shown = commands + blocks(page("docs/rows.md"), "sh").join("");
  expect(offered.filter((name) => name !== "serve" && !shown.includes(`delta-lineage ${name}`))).toEqual([]);
  const [index] = page("docs/commands.md").split("\n## ");
  expect(offered.filter((name) => !index.includes(`\`${name}\``))).toEqual([]);
});
