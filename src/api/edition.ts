import type { RegistryAddress } from "../core/access.js";
import { contentId } from "../core/content-id.js";
import { hasCode } from "../core/errors.js";
import { servedSnapshot } from "../registry/snapshots/read.js";

/** A word that changes whenever a server starts to answer from a newly published file. Null while there is no registry. */
export async function editionOf(address: RegistryAddress): Promise<string | null> {
  try {
    return String(contentId([(await servedSnapshot(address)).identity ?? ""]));
  } catch (error) {
    // A question says what is wrong with the file.
    if (hasCode(error, "no-registry", "not-a-registry")) return null;
    throw error;
  }
}
