import type { RegistryPlace } from "../model/access.js";
import { bucketUrl, explainFileError, inspectFile, type RegistryFile } from "./registry-file.js";

/** The registry as last published, as a file on this machine that must not be changed. Open it at once. */
export async function publishedFile(place: RegistryPlace): Promise<RegistryFile> {
  const url = bucketUrl(place.file);
  if (url === null) return inspectFile(place.file);
  try {
    return await (await import("./bucket.js")).fetchPublished(url, place);
  } catch (error) {
    throw explainFileError(error, url);
  }
}
