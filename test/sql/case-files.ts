/**
 * Reads cases/*.sql. The expectations there are model-labelled. A case is SQL between a heading and these lines:
 *
 *   -- case: what it shows (dialect, no schemas)
 *   --> t.a <- s.x, s.y; t.b <- s.z      every edge that has a target column
 *   --rows: filter s.x, s.y; join s.k    if present, every whole-row edge
 *   --tables: s@3 > t; u > t             if present, every table edge
 *   --problems: unknown-schema           every problem's code; none if absent
 */
import { readdirSync, readFileSync } from "node:fs";

export interface SqlCase {
  readonly name: string;
  readonly sql: string;
  readonly dialect: string;
  readonly schemas: Record<string, string[]>;
  readonly edges: string[];
  readonly rows: string[] | undefined;
  readonly tables: string[] | undefined;
  readonly problems: string[];
}

const FOLDER = new URL("./cases/", import.meta.url);
const read = (name: string) => readFileSync(new URL(name, FOLDER), "utf8");

export const SCHEMAS: Record<string, string[]> = JSON.parse(read("schemas.json"));

function parseCase(file: string, block: string): SqlCase {
  const [heading = "", ...lines] = block.split("\n");
  const options = /\(([^)]*)\)$/.exec(heading)?.[1]?.split(", ") ?? [];
  const entries = (prefix: string) => {
    const found = lines.filter((line) => line.startsWith(prefix));
    return found.length > 0
      ? found.flatMap((line) => line.slice(prefix.length).trim().split("; ")).filter(Boolean)
      : undefined;
  };
  const spread = (separator: string) => (entry: string) => {
    const at = entry.indexOf(separator) + separator.length;
    return entry
      .slice(at)
      .split(", ")
      .map((source) => entry.slice(0, at) + source);
  };
  return {
    name: `${file}: ${heading}`,
    sql: lines.filter((line) => !/^--(>|rows:|tables:|problems:)/.test(line)).join("\n"),
    dialect: options.find((option) => option !== "no schemas") ?? "spark",
    schemas: options.includes("no schemas") ? {} : SCHEMAS,
    edges: (entries("-->") ?? []).flatMap(spread(" <- ")).sort(),
    rows: entries("--rows:")?.flatMap(spread(" ")).sort(),
    tables: entries("--tables:")?.sort(),
    problems: (entries("--problems:") ?? []).sort(),
  };
}

export const CASES: readonly SqlCase[] = readdirSync(FOLDER)
  .filter((file) => file.endsWith(".sql"))
  .flatMap((file) =>
    read(file)
      .split("-- case: ")
      .slice(1)
      .map((block) => parseCase(file, block)),
  );
