import { statSync } from "node:fs";
import { resolve } from "node:path";
import { holdsCredentials, type RegistryAddress } from "../core/access.js";
import { DeltaLineageError } from "../core/errors.js";
import { hasScheme } from "../core/location.js";
import { writeWhole, writing } from "../storage/whole-file.js";

export function localPath(path: string): string {
  if (path !== "" && !hasScheme(path)) return resolve(path);
  const shown = holdsCredentials(path) ? "A URL" : `"${path}"`;
  throw new DeltaLineageError("usage", `${shown} is no local path.`, "Write to a disk, and copy from there.");
}

export async function writeOutput<Result>(
  place: RegistryAddress,
  output: string,
  produce: (write: (text: string) => void) => Promise<Result>,
): Promise<Result> {
  const path = localPath(output);
  const [old, registry] = [path, place.file].map((file) =>
    writing(path, () => statSync(file, { throwIfNoEntry: false })),
  );
  if (old && old.ino === registry?.ino && old.dev === registry.dev)
    throw new DeltaLineageError("usage", `${output} is the registry itself.`, "Name another file for the output.");
  return writeWhole(path, produce);
}
