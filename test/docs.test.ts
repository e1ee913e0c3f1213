import { cpSync, existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { FIXTURE_LAKE, ROOT, shell } from "./support/cli.js";
import { command } from "./support/command.js";
import { testLake } from "./support/lake.js";
import { blocks, page } from "./support/manual.js";
import { exampleLake } from "./support/shared-lake.js";

test.each(["incident", "rows"])("the walk through %s.md goes as printed", async (name) => {
  const { folder } = testLake();
  cpSync(FIXTURE_LAKE, join(folder, "fixtures/lake"), { recursive: true });
  const text = page(`docs/${name}.md`);
  // `erasure` exits 4 when it finds the value.
  const commands = blocks(text, "sh")
    .join("")
    .replace(/.*delta-lineage erasure.*/g, "if $&; then exit 1; else [ $? = 4 ]; fi");
  const { code, stdout } = await shell(commands, { cwd: folder });
  const shown = blocks(text, "text")
    .join("")
    .split("\n")
    .filter((line) => line !== "…");
  expect([code, shown.filter((line) => !stdout.split("\n").includes(line))]).toEqual([0, []]);
  expect(shown.length).toBeGreaterThan(15);
});

test("the manual's queries find rows", async () => {
  const lake = await exampleLake();
  const queries = blocks(["registry", "operations"].map((name) => page(`docs/${name}.md`)).join(""), "sql");
  expect(queries.length).toBeGreaterThan(4);
  for (const query of queries) expect(await lake.rows(query), query).not.toEqual([]);
});

test("the README's answer is the real one", async () => {
  const lake = await exampleLake();
  const { stdout } = await command(["who", "clean_orders", "v2", "--db", lake.db]);
  const shown = blocks(page("README.md"), "text")[1]
    .split("\n")
    .filter((line) => line !== "…");
  expect(stdout.split("\n")).toEqual(expect.arrayContaining(shown));
});

const PAGES = readdirSync(join(ROOT, "docs"))
  .filter((file) => file.endsWith(".md"))
  .map((file) => `docs/${file}`);

/** As GitHub makes them from headings. */
const anchors = (name: string) =>
  [...page(name).matchAll(/^#+ (.+)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

test("links lead to a file, and to a heading that it has", () => {
  const broken = ["README.md", ...PAGES].flatMap((name) =>
    [...page(name).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)]
      .filter(([, file, anchor]) => {
        const target = file ? join(dirname(name), file) : name;
        return !existsSync(join(ROOT, target)) || (anchor && !anchors(target).includes(anchor));
      })
      .map(([link]) => `${name}: ${link}`),
  );
  expect(broken).toEqual([]);
});

test("the README lists every page", () => {
  const [, contents] = page("README.md").split("## Manual");
  expect(PAGES.filter((name) => !contents.includes(`(${name})`))).toEqual([]);
});
