import { createHash, type Hash } from "node:crypto";

/** 48 bits of a hash: exact as a JavaScript number, and the same on every machine. */
export function idOf(hash: Hash): number {
  return hash.digest().readUIntBE(0, 6);
}

export function newHash(): Hash {
  return createHash("sha256");
}

export function contentId(...parts: unknown[]): number {
  return idOf(newHash().update(JSON.stringify(parts)));
}
