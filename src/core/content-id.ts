import { createHash, type Hash, hash } from "node:crypto";

/** 48 bits of a hash: exact as a JavaScript number, and the same on every machine. */
export function idOf(fed: Hash): number {
  return fed.digest().readUIntBE(0, 6);
}

export function newHash(): Hash {
  return createHash("sha256");
}

export function idOfText(text: string): number {
  return Number.parseInt(hash("sha256", text).slice(0, 12), 16);
}

export function contentId(...parts: unknown[]): number {
  return idOfText(JSON.stringify(parts));
}
