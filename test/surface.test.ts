/** What is promised for ever. After an addition, `vitest run test/surface.test.ts -u` records it. No line may go. */
import { cpSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Command } from "commander";
import { expect, test } from "vitest";
import { createProgram } from "../src/cli/program.js";
import * as library from "../src/index.js";
import { ROOT, run } from "./support/cli.js";
import { scratchFolder, testLake } from "./support/lake.js";

const ENTRY = join(ROOT, "dist/index.d.ts");

/** What a declaration file declares, and where the other names in it come from. */
function declarations(file: string) {
  const text = readFileSync(file, "utf8").replace(/\/\*\*.*?\*\//gs, "");
  const origins = [...text.matchAll(/^(?:import|export)(?: type)? \{(.*?)\} from "(.*?)\.js";/gm)].flatMap(
    ([, names, path]) =>
      (names.match(/\w+(?=,|\s*$)/g) ?? []).map((name) => [name, join(dirname(file), `${path}.d.ts`)] as const),
  );
  const own = text
    .split(/^(?=[a-z])/m)
    .map(
      (part) => [/^(?:export |declare )*(?:interface|type|class|function|const) (\w+)/.exec(part)?.[1], part] as const,
    );
  return { origins: new Map(origins), own: new Map(own) };
}

/** The types that the library's values lead to. `mentioned` leaves out interfaces that are only extended. */
function mentionedTypes() {
  const [mentioned, reached] = [new Set<string>(), new Set<string>()];
  const follow = (file: string, name: string): boolean => {
    const { origins, own } = declarations(file);
    const [text, origin] = [own.get(name), origins.get(name)];
    if (text === undefined) return origin !== undefined && follow(origin, name);
    if (reached.has(name)) return true;
    reached.add(name);
    const bases = /^[^{]*? extends ([^{]*)/.exec(text)?.[1].replace(/<.*?>/g, "").match(/\w+/g) ?? ([] as string[]);
    for (const word of new Set(text.replace(/".*?"/g, "").match(/\b[A-Z]\w*[a-z]\w*/g)))
      if (word !== name && follow(file, word) && !bases.includes(word)) mentioned.add(word);
    return true;
  };
  for (const name of Object.keys(library)) follow(ENTRY, name);
  return { mentioned, reached };
}

const exportedNames = () => [...declarations(ENTRY).origins.keys()].sort();

function commandLines(command: Command, path: string): string[] {
  const words = command.registeredArguments.map(
    ({ required, variadic }) => `${required ? "<arg>" : "[arg]"}${variadic ? "..." : ""}`,
  );
  return [
    ["command", path, ...words].join(" "),
    ...command.options.map(
      ({ flags, argChoices }) => `flag ${path} ${flags}${argChoices ? ` ${argChoices.join("|")}` : ""}`,
    ),
    ...command.commands.flatMap((child) => commandLines(child, `${path} ${child.name()}`)),
  ];
}

test("exports, methods, commands, flags, views and macros are those promised", async () => {
  const lake = testLake();
  await lake.crawl();
  const lines = [
    ...exportedNames().map((name) => `${name in library ? "value" : "type"} ${name}`),
    ...Object.keys(lake.registry).map((name) => `registry ${name}`),
    ...commandLines(await createProgram(), "delta-lineage"),
    ...(await lake.column(
      `SELECT concat_ws(' ', 'column', table_name || '.' || column_name, data_type) FROM duckdb_columns()
       WHERE schema_name = 'main' AND NOT internal
       UNION ALL SELECT 'macro ' || function_name || '(' || array_to_string(parameters, ', ') || ')' FROM duckdb_functions()
       WHERE schema_name = 'main' AND NOT internal`,
    )),
  ];
  await expect(`${lines.map(String).sort().join("\n")}\n`).toMatchFileSnapshot("surface.txt");
});

test("the types that signatures mention are the types that are exported", () => {
  const [{ mentioned, reached }, exported] = [mentionedTypes(), exportedNames()];
  expect([...mentioned].filter((name) => !exported.includes(name))).toEqual([]);
  expect(exported.filter((name) => !reached.has(name))).toEqual([]);
});

test("the declarations compile with no other package at hand", async () => {
  const cwd = scratchFolder();
  const filter = (path: string) => path.endsWith(".d.ts") || statSync(path).isDirectory();
  cpSync(join(ROOT, "dist"), cwd, { recursive: true, filter });
  writeFileSync(join(cwd, "package.json"), '{"type": "module"}');
  const args = ["--strict", "--noEmit", "--module", "nodenext", "--target", "es2022", "index.d.ts"];
  expect(await run(join(ROOT, "node_modules/.bin/tsc"), args, { cwd })).toEqual({ code: 0, stdout: "", stderr: "" });
});

test("a command that is named is loaded alone, and is the same as in the whole program", async () => {
  for (const command of (await createProgram()).commands) {
    const { commands } = await createProgram(command.name());
    expect(commands.length, command.name()).toBeLessThan(6);
    expect(commands.find((each) => each.name() === command.name())?.helpInformation()).toBe(command.helpInformation());
  }
});
