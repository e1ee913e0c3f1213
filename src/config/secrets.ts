import type { SecretSource } from "../core/access.js";
import { DeltaLineageError } from "../core/errors.js";
import { readText } from "../io/text-input.js";
import { variable } from "./variables.js";

/** Only the command that needs a secret reads it, so a crawl can share the configuration without it. */
export async function readSecret({ env = "", file }: SecretSource, what: string): Promise<string> {
  const secret = file === undefined ? variable(env) : (await readText(file, { limit: 1 << 20 })).trim();
  if (secret) return secret;
  const cause = file === undefined ? `the variable ${env} is not set` : `${file} is empty`;
  throw new DeltaLineageError(
    "bad-input",
    `There is no ${what}: ${cause}.`,
    "Put it there, or change the configuration.",
  );
}
