import { vi } from "vitest";
import type { Fact, Statement } from "../../src/core/imported.js";
import type { Json } from "../../src/core/json.js";
import { parseReference } from "../../src/core/reference.js";
import { runImport } from "../../src/ingest/imports/run-import.js";
import { DOCUMENTS } from "../../src/sources/index.js";

/**
 * Imports facts as they are, for tests of what follows any importer. Runs add up; the facts of any other topic replace
 * those before. The documents can be read again only in this process.
 */
export function importFacts(db: string, topic: string, facts: Fact[], options = {}) {
  const reader = async () => (bodies: readonly Json[]) => bodies.flat() as unknown as Fact[];
  for (const kind of ["openlineage", "definitions"] as const)
    vi.spyOn(DOCUMENTS[kind], "reader").mockImplementation(reader);
  const kind = facts.some((fact) => fact.type === "statement" && fact.run) ? "openlineage" : "definitions";
  return runImport({ file: db }, options, async (session) =>
    session.add({ kind, topic, body: facts as unknown as Json, origin: topic }),
  );
}

export const statement = (
  target: string | Statement["target"],
  sources: string[],
  extra: Partial<Statement> = {},
): Statement => ({
  type: "statement",
  evidence: extra.run ? "openlineage" : "script",
  target: typeof target === "string" ? parseReference(target) : target,
  sources: sources.map((text) => {
    const [name, version] = text.split("@");
    return {
      reference: parseReference(name),
      point: version ? { kind: "version", version: Number(version) } : undefined,
    };
  }),
  ...extra,
});

export const view = (name: string, sql: string): Statement =>
  statement({ ...parseReference(name), external: "view" }, [], { sql });
