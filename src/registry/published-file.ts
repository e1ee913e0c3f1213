import type { RegistryPlace } from "../model/access.js";
import { inspectFile, type RegistryFile } from "./registry-file.js";

/** The registry as last published, as a file on this machine that must not be changed. */
export async function publishedFile(place: RegistryPlace): Promise<RegistryFile> {
  return inspectFile(place.file);
}
