import type { RegistryPlace } from "../model/access.js";
import { contentId } from "../model/content-id.js";
import { hasCode } from "../model/errors.js";
import { servedSnapshot } from "../registry/read.js";

/** A word that changes whenever a server starts to answer from a newly published file. Null while there is no registry. */
export async function editionOf(place: RegistryPlace): Promise<string | null> {
  try {
    return String(contentId([(await servedSnapshot(place)).identity ?? ""]));
  } catch (error) {
    // A question says what is wrong with the file.
    if (hasCode(error, "no-registry", "not-a-registry")) return null;
    throw error;
  }
}
