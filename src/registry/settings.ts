import { looksLikeLocation } from "../core/location.js";
import { fold } from "../core/reference.js";
import type { LineageSettings } from "../core/settings.js";
import type { Database } from "../duckdb/database.js";

interface Setting {
  readonly kind: string;
  readonly name: string | null;
  readonly value: string;
}

const CONFIGURED = `
  SELECT 'alias' AS kind, name, target AS value FROM _decisions.aliases WHERE origin = 'configuration'
  UNION ALL SELECT kind, location, value FROM _decisions.settings`;

/** An alias added by command wins over a configured one of the same name. */
export async function loadSettings(reader: Pick<Database, "rows">): Promise<LineageSettings> {
  return settingsOf([
    ...(await reader.rows<Setting>(`${CONFIGURED} ORDER BY ALL`)),
    ...(await reader.rows<Setting>(
      "SELECT 'alias' AS kind, name, target AS value FROM _decisions.aliases WHERE origin = 'command'",
    )),
  ]);
}

function settingsOf(rows: readonly Setting[]): LineageSettings {
  const of = (kind: string): [string, string][] =>
    rows.filter((row) => row.kind === kind).map((row) => [row.name ?? "", row.value]);
  const aliases = of("alias");
  return {
    aliases: Object.fromEntries(
      aliases.filter(([name]) => !looksLikeLocation(name)).map(([name, target]) => [fold(name), target]),
    ),
    mounts: Object.fromEntries(aliases.filter(([name]) => looksLikeLocation(name))),
    catalogs: Object.fromEntries(of("catalog")),
    dialect: of("dialect")[0]?.[1],
  };
}

/** Replaces each kind of setting that `given` has a key for, and tells whether that changed anything. */
export async function saveConfigured(database: Database, given: LineageSettings): Promise<boolean> {
  const settings = { ...settingsOf(await database.rows<Setting>(CONFIGURED)), ...given };
  const stored = async (): Promise<string> => JSON.stringify(await database.rows(`${CONFIGURED} ORDER BY ALL`));
  const before = await stored();
  await database.run("DELETE FROM _decisions.aliases WHERE origin = 'configuration'; TRUNCATE _decisions.settings");
  const aliases = Object.entries({ ...settings.aliases, ...settings.mounts });
  await database.insert(
    "_decisions",
    "aliases",
    aliases.map(([name, target]) => ({ name, target, origin: "configuration" })),
  );
  await database.insert<object>("_decisions", "settings", [
    ...Object.entries(settings.catalogs ?? {}).map(([location, value]) => ({ kind: "catalog", location, value })),
    ...(settings.dialect === undefined ? [] : [{ kind: "dialect", value: settings.dialect }]),
  ]);
  return before !== (await stored());
}
