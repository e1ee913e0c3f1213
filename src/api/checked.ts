/** Checks the library's arguments. The command line and the server check their own input. */
import type { ExtractedSqlLineage, ExtractSqlOptions } from "../sql/extract.js";

type Name = keyof typeof import("./signatures.js").SIGNATURES;

async function check(name: Name, given: readonly unknown[]): Promise<void> {
  const [{ checkArguments }, { SIGNATURES }] = await Promise.all([
    import("./check-arguments.js"),
    import("./signatures.js"),
  ]);
  checkArguments(name, SIGNATURES[name], given);
}

/** @internal */
export function withChecks<Facade extends Partial<Record<Name, unknown>>>(registry: Facade): Facade {
  const checked = Object.entries(registry).map(([name, member]: [string, unknown]) => {
    if (typeof member !== "function") return [name, member];
    const method = async (...given: unknown[]): Promise<unknown> => {
      await check(name as Name, given);
      return Reflect.apply(member, registry, given);
    };
    return [name, method];
  });
  return Object.fromEntries(checked) as Facade;
}

/** The lineage of a statement or script, with tables named as it writes them. Bad SQL gives problems, not an error. */
export async function extractSqlLineage(sql: string, options?: ExtractSqlOptions): Promise<ExtractedSqlLineage> {
  await check("extractSqlLineage", [sql, options]);
  return (await import("../sql/extract.js")).extractSqlLineage(sql, options);
}
