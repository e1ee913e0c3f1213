import type { RegistryPlace } from "../model/access.js";
import { contentId } from "../model/content-id.js";
import { publishedFile } from "../registry/published-file.js";
import { bucketUrl } from "../registry/registry-file.js";
import { identityOf } from "../registry/snapshot.js";

/** A word that changes with each publish. Null while there is no registry. It does not open the file. */
export async function editionOf(place: RegistryPlace): Promise<string | null> {
  const identity = identityOf(bucketUrl(place.file) === null ? place.file : (await publishedFile(place)).path);
  return identity === null ? null : String(contentId([identity]));
}
