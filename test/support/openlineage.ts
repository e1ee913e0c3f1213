import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import type { Registry } from "../../src/index.js";

export async function exportedEvents(registry: Registry, options = {}) {
  const events: any[] = [];
  await registry.exportOpenLineage({ ...options, onEvent: (event) => void events.push(event) });
  return events;
}

/** Compares the edges with what fixtures/openlineage/make_events.py knows that it read. `folder` holds its output. */
export async function expectListenerTruth(registry: Registry, folder: string) {
  const below = (table: string) => `${table}.location[${join(folder, "lake").length + 2}:]`;
  const { rows } = await registry.sql(`
    SELECT ${below("t")} AS target, target_version AS version, coalesce(${below("s")}, source_table) AS source,
      source_version AS newest, coalesce(earliest_possible_version, source_version) AS oldest, certainty
    FROM lineage LEFT JOIN tables t ON t.table_id = target_table_id LEFT JOIN tables s ON s.table_id = source_table_id`);
  const truth = JSON.parse(readFileSync(join(folder, "truth.json"), "utf8")).flatMap(({ sources, ...write }) =>
    Object.entries(sources).map(([source, read]) => ({ ...write, source, read })),
  );
  const key = ({ target, version, source }: any) => `${source} > ${target} v${version}`;
  const outcomes: Record<string, string> = {};
  expect(rows.map(key).filter((edge) => !truth.map(key).includes(edge))).toEqual([]);
  expect(new Set(rows.map(key)).size).toBe(rows.length);
  for (const fact of truth) {
    const edge: any = rows.find((row) => key(row) === key(fact));
    if (edge?.certainty === "exact") expect(edge.newest, key(fact)).toBe(fact.read);
    const holds = edge && edge.oldest <= fact.read && fact.read <= edge.newest;
    outcomes[fact.step] = !edge ? "missing" : holds ? edge.certainty : "outside the range";
  }
  return outcomes;
}

/** How each step of that script comes out. */
export const LISTENER_OUTCOMES = {
  "create as select": "exact",
  insert: "exact",
  "time travel": "exact",
  "data frame": "exact",
  merge: "exact",
  "data frame again": "exact",
  // The listener gives no version for a table that is read by its path.
  "data frame of the past": "outside the range",
  "named data frame of the past": "exact",
  race: "inferred",
  stream: "inferred",
};
