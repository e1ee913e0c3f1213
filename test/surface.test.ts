/** What is promised for ever. After an addition, `vitest run test/surface.test.ts -u` records it. No line may go. */
import { cpSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Command } from "commander";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { createProgram } from "../src/cli/program.js";
import { CONFIGURATION } from "../src/config/schema.js";
import * as library from "../src/index.js";
import { ROOT, run } from "./support/cli.js";
import { scratchFolder, testLake } from "./support/lake.js";
import { startServer } from "./support/server.js";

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

/** The keys of an exported interface, with those that it inherits. The commands print the same objects as JSON. */
function keysOf(file: string, name: string): string[] {
  const { origins, own } = declarations(file);
  const [text, origin] = [own.get(name), origins.get(name)];
  if (text === undefined) return origin === undefined ? [] : keysOf(origin, name);
  const [, picked, base, chosen] = /^[^{]*? (?:extends|=) (Pick<)?(\w+)([^{]*)/.exec(text) ?? [];
  const inherited = base ? keysOf(file, base).filter((key) => !picked || chosen.includes(`"${key}"`)) : [];
  const path: string[] = [];
  const declared = [...text.matchAll(/^( +)(?:readonly )?(\w+)\??:/gm)].map(([, indent, key]) => {
    path.splice(indent.length / 4 - 1, path.length, key);
    return path.join(".");
  });
  return [...inherited, ...declared];
}

function configurationKeys(schema: unknown, path: string[] = []): string[] {
  if (schema instanceof z.ZodPipe) return [schema.in, schema.out].flatMap((side) => configurationKeys(side, path));
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodArray) return configurationKeys(schema.unwrap(), path);
  if (!(schema instanceof z.ZodObject)) return [];
  return Object.entries(schema.shape).flatMap(([key, value]) => [
    [...path, key].join("."),
    ...configurationKeys(value, [...path, key]),
  ]);
}

/** Codes are literals where they are raised, so they are read from the source. */
function codes() {
  const source = (folder: string) =>
    readdirSync(join(ROOT, folder), { recursive: true, encoding: "utf8" })
      .filter((file) => /\.(?:ts|sql)$/.test(file))
      .map((file) => readFileSync(join(ROOT, folder, file), "utf8"))
      .join("\n");
  const [all, server] = [source("src"), source("src/server")];
  const found = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map(([, code]) => code);
  const members = (type: string) => found(found(all, new RegExp(`type ${type} =([^;]*)`, "g")).join(), /"(.*?)"/g);
  return {
    errors: [...members("ErrorCode"), ...found(server, /\b[45]\d\d,\s*"([a-z-]+)",/g)],
    problems: [
      ...members("ProblemCode"),
      ...found(found(all, /LOSS_CODES =([^;]*)/g).join(), /"(.*?)"/g),
      ...found(all, /(?:\b(?:warning|error)\(\s*|\bcode: )"([a-z]+-[a-z-]+)"/g),
      ...found(all, /'([a-z-]+)',[^\n]*, '(?:error|warning)',/g),
      ...found(all, /\.version, '([a-z]+-[a-z-]+)',\n/g),
    ],
  };
}

/** Each route, parameter and key that the OpenAPI document has. A named schema is listed once, under its name. */
async function routeLines(db: string): Promise<string[]> {
  const server = await startServer(db);
  onTestFinished(() => server.stop());
  const { paths, components } = (await server.ask("api/v1/openapi.json")).body;
  type Schema = z.core.JSONSchema.JSONSchema;
  const keys = (schema: Schema = {}, path: string): string[] => [
    ...Object.entries(schema.properties ?? {}).flatMap(([key, value]) => [
      `${path}.${key}`,
      ...keys(value as Schema, `${path}.${key}`),
    ]),
    ...[schema.items ?? [], schema.anyOf ?? []].flat().flatMap((part) => keys(part as Schema, path)),
  ];
  const lines = Object.entries<Schema>(components.schemas).flatMap(([name, schema]) => keys(schema, `json ${name}`));
  for (const path of Object.keys(paths)) {
    for (const method of Object.keys(paths[path])) {
      const { parameters = [], requestBody, responses } = paths[path][method];
      const route = `${method.toUpperCase()} ${path}`;
      const answer = responses[200].content["application/json"]?.schema;
      lines.push(
        [`route ${route}`, ...(answer?.$ref?.match(/\w+$/) ?? [])].join(" "),
        ...parameters.map(({ name }: { name: string }) => `parameter ${route} ${name}`),
        ...keys(requestBody?.content["application/json"].schema, `parameter ${route} body`),
        ...keys(answer, `json ${route} answer`),
      );
    }
  }
  return lines;
}

test("every problem code in the manual is found in the source", () => {
  const { errors, problems } = codes();
  for (const page of ["commands", "sql"]) {
    const text = readFileSync(join(ROOT, `docs/${page}.md`), "utf8");
    const tables = text.split("\n\n").filter((part) => /^\| `(?:bad-log-file|file-vanished|sql-syntax)`/m.test(part));
    const listed = (tables.join("\n").match(/^\| `[^|]*/gm) ?? []).join().match(/[a-z-]+/g) ?? [];
    expect(listed.length).toBeGreaterThan(5);
    expect([...errors, ...problems]).toEqual(expect.arrayContaining(listed));
  }
});

test("exports, methods, commands, flags, views, macros, settings, codes, routes and keys are those promised", async () => {
  const lake = testLake();
  await lake.crawl();
  const { errors, problems } = codes();
  const lines = [
    ...exportedNames().map((name) => `${name in library ? "value" : "type"} ${name}`),
    ...Object.keys(lake.registry).map((name) => `registry ${name}`),
    ...exportedNames().flatMap((name) => keysOf(ENTRY, name).map((key) => `key ${name}.${key}`)),
    ...configurationKeys(CONFIGURATION).map((key) => `setting ${key}`),
    ...errors.map((code) => `error ${code}`),
    ...problems.map((code) => `problem ${code}`),
    ...(await routeLines(lake.db)),
    ...commandLines(await createProgram(), "delta-lineage"),
    ...(await lake.column(
      `SELECT concat_ws(' ', 'column', table_name || '.' || column_name, data_type) FROM duckdb_columns()
       WHERE schema_name = 'main' AND NOT internal
       UNION ALL SELECT 'macro ' || function_name || '(' || array_to_string(parameters, ', ') || ')' FROM duckdb_functions()
       WHERE schema_name = 'main' AND NOT internal`,
    )),
  ];
  await expect(`${[...new Set(lines.map(String))].sort().join("\n")}\n`).toMatchFileSnapshot("surface.txt");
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
