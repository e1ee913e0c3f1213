import { createReadStream } from "node:fs";
import { DeltaLineageError, messageOf, systemCode } from "../model/errors.js";
import { encodingOf } from "../model/encoding.js";

const MAX_INPUT_BYTES = 16 << 20;

/** The text of a file, or of standard input for `-`. */
export async function readText(file: string): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of (file === "-" ? process.stdin : createReadStream(file)) as AsyncIterable<Buffer>) {
      size += chunk.length;
      if (size > MAX_INPUT_BYTES) break;
      chunks.push(chunk);
    }
  } catch (error) {
    const cause = systemCode(error) === "ENOENT" ? "does not exist" : `cannot be read: ${messageOf(error)}`;
    throw new DeltaLineageError("not-found", `${file} ${cause}.`, "Give a file, or - for standard input.", error);
  }
  const name = file === "-" ? "The input" : file;
  if (size > MAX_INPUT_BYTES) {
    throw new DeltaLineageError(
      "bad-input",
      `${name} is larger than the limit of ${MAX_INPUT_BYTES >> 20} MB.`,
      "Split it.",
    );
  }
  const bytes = Buffer.concat(chunks);
  try {
    return new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes);
  } catch {
    // What is no Unicode was most likely saved by an older Windows editor.
    return new TextDecoder("windows-1252").decode(bytes);
  }
}
