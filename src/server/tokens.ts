import { hash, timingSafeEqual } from "node:crypto";
import { readSecret } from "../config/secrets.js";
import { DeltaLineageError } from "../core/errors.js";
import type { Token } from "./types.js";

/** Nothing slows a guesser down, so the length has to. */
const SHORTEST = 16;

export type TokenFinder = (secret: string) => Token | undefined;

const digestOf = (secret: string): Buffer => hash("sha256", secret, "buffer");

export async function loadTokens(tokens: readonly Token[]): Promise<TokenFinder> {
  const known: { token: Token; digest: Buffer }[] = [];
  for (const token of tokens) {
    const digest = token.sha256 ? Buffer.from(token.sha256, "hex") : digestOf(await secretOf(token));
    if (digest.equals(digestOf(""))) throw badToken(`The hash of ${token.name}'s token is that of no text.`);
    const twin = known.find((other) => other.digest.equals(digest));
    if (twin)
      throw badToken(`${twin.token.name} and ${token.name} have the same token, so neither name could be trusted.`);
    known.push({ token, digest });
  }
  return (secret) => {
    // Digests are of one length, and every one is compared, so the time taken tells nothing.
    const digest = digestOf(secret);
    return known.filter((each) => timingSafeEqual(each.digest, digest))[0]?.token;
  };
}

async function secretOf(token: Token): Promise<string> {
  const secret = await readSecret(token, `token for ${token.name}`);
  if (secret.length < SHORTEST) throw badToken(`The token for ${token.name} is shorter than ${SHORTEST} characters.`);
  if (/[^!-~]/.test(secret))
    throw badToken(`The token for ${token.name} has a space, or a character that no header can carry.`);
  return secret;
}

function badToken(cause: string): DeltaLineageError {
  return new DeltaLineageError("bad-input", cause, "Make one with `openssl rand -hex 24`.");
}
