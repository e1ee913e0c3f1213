import { DeltaLineageError } from "../core/errors.js";
import { looksLikeLocation, normalizeLocation } from "../core/location.js";
import { describeReference, fold, parseReference } from "../core/reference.js";
import type { LineageSettings } from "../core/settings.js";
import type { Database } from "../duckdb/database.js";
import { checkDialect } from "../sql/dialects.js";
import { canonicalLocation } from "../storage/local-path.js";
import { derive, rebuild } from "./derive/derive.js";

/** An alias's name in one spelling: a normal location, or a name with no quotes and in lower case. */
export function aliasName(text: string): string {
  if (text.trim() === "")
    throw new DeltaLineageError("usage", "An alias needs a name.", "Give one such as main.silver.orders.");
  const reference = parseReference(text);
  return reference.path ?? fold(describeReference(reference));
}

/** Names and locations in their one spelling. */
export function checkedSettings(settings: LineageSettings): LineageSettings {
  const { aliases, mounts, catalogs } = settings;
  checkDialect(settings.dialect);
  const place = (text: string): string => (text.includes("/") ? canonicalLocation(text) : text);
  const rewrite = (
    entries: Readonly<Record<string, string>>,
    key: (text: string) => string,
    value: (text: string) => string,
  ): Record<string, string> =>
    Object.fromEntries(Object.entries(entries).map(([name, target]) => [key(name), value(target)]));
  return {
    ...settings,
    ...(aliases && { aliases: rewrite(aliases, aliasName, place) }),
    ...(mounts && { mounts: rewrite(mounts, normalizeLocation, canonicalLocation) }),
    ...(catalogs && { catalogs: rewrite(catalogs, canonicalLocation, (catalog) => catalog) }),
  };
}

/** Sets an alias, or with a null target removes it, and brings the lineage up to date. */
export async function setAlias(database: Database, name: string, target: string | null): Promise<void> {
  const origins = await database.rows<{ origin: string }>("SELECT origin FROM _decisions.aliases WHERE name = $name", {
    name,
  });
  if (target === null && !origins.some(({ origin }) => origin === "command")) {
    const hint =
      origins.length > 0
        ? "Take it out of the configuration file, and crawl."
        : "`delta-lineage alias list` shows those there are.";
    throw new DeltaLineageError("not-found", `No alias ${name} was added by command.`, hint);
  }
  await database.run("DELETE FROM _decisions.aliases WHERE name = $name AND origin = 'command'", { name });
  if (target !== null) await database.insert("_decisions", "aliases", [{ name, target, origin: "command" }]);
  // A prefix can change the meaning of any path.
  if (looksLikeLocation(name)) await rebuild(database);
  else await derive(database, []);
}
