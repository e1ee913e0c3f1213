import { hash } from "node:crypto";

export const TEXT_ID_LENGTH = 22;

/** 132 bits of a hash, since two texts with one id would put one commit's words in another's place. */
export function textId(text: string): string {
  return hash("sha256", text, "base64url").slice(0, TEXT_ID_LENGTH);
}
