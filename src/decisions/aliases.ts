import type { RegistryAddress } from "../core/access.js";
import { hasCode } from "../core/errors.js";
import { looksLikeLocation } from "../core/location.js";
import { findTable } from "../graph/lookup/find-table.js";
import { aliasName, setAlias } from "../ingest/aliases.js";
import type { AliasRow } from "../questions/listings/types.js";
import { canonicalLocation } from "../storage/local-path.js";
import { decide } from "./decisions.js";

/** The alias is kept by location, so it outlasts a table that is dropped and written again. */
export async function addAlias(address: RegistryAddress, text: string, table: string): Promise<AliasRow> {
  const name = aliasName(text);
  return decide(address, async (database) => {
    const target = await findTable(database, table).then(
      (found) => found.location,
      (error: unknown) => {
        // A location need not be crawled yet, but a name that finds nothing is a typing mistake.
        const isPlace = looksLikeLocation(table) || (looksLikeLocation(name) && table.includes("/"));
        if (isPlace && hasCode(error, "unknown-table")) return canonicalLocation(table);
        throw error;
      },
    );
    await setAlias(database, name, target);
    return { name, target, origin: "command" };
  });
}

export async function removeAlias(address: RegistryAddress, text: string): Promise<void> {
  const name = aliasName(text);
  await decide(address, async (database) => {
    await setAlias(database, name, null);
  });
}
