/**
 * A long action as references to chunks, each of which is stored once. The content decides where a chunk ends,
 * so a schema that gains a column shares all its chunks but one or two with the schema before.
 */
import { crc32 } from "node:zlib";
import { lineOf, type RowBuffer } from "../../duckdb/row-buffer.js";
import { TEXT_ID_LENGTH, textId } from "./text-id.js";

export const CHUNK_COLUMNS = ["chunk_id", "text"] as const;

export const SHORTEST_CHUNKED = 200;
/** DuckDB compresses no text of more than 4 kB. */
const LONGEST_CHUNK = 3000;
const FIELDS_A_CHUNK = 16;

/** JSON cannot hold this character unescaped. */
const MARK = "\x1e";
const REFERENCE = new RegExp(`${MARK}(.{${TEXT_ID_LENGTH}})`, "g");
/** What differs between two metaData actions that are otherwise the same. It stays in the action. */
const VOLATILE = /("id":"[\w-]{1,64}"|"createdTime":\d{1,20}|highWaterMark\\":-?\d{1,20})/;
const FIELD = /.{1,1000}?(?:\},|$)|.{1000}/gsu;

/** Adds to `rows` each chunk that it has not met before. */
export class ChunkWriter {
  private readonly written = new Set<string>();
  /** The last long action's stretches, which the next mostly repeats. */
  private last = new Map<string, string>();

  constructor(private readonly rows: RowBuffer) {}

  pack(body: string): string {
    if (body.length < SHORTEST_CHUNKED) return body;
    const stretches = new Map<string, string>();
    const parts = body.split(VOLATILE).map((stretch) => {
      if (stretch.length < SHORTEST_CHUNKED / 2) return stretch;
      const references = this.last.get(stretch) ?? this.store(stretch);
      stretches.set(stretch, references);
      return references;
    });
    if (stretches.size > 0) this.last = stretches;
    return parts.join("");
  }

  private store(stretch: string): string {
    let references = "";
    for (const chunk of chunksOf(stretch)) {
      const id = textId(chunk);
      if (!this.written.has(id)) this.rows.add(lineOf([id, chunk]));
      this.written.add(id);
      references += MARK + id;
    }
    return references;
  }
}

function* chunksOf(text: string): Generator<string> {
  let start = 0;
  for (const { 0: field, index } of text.matchAll(FIELD)) {
    const end = index + field.length;
    if (end < text.length && end - start < LONGEST_CHUNK && crc32(field) % FIELDS_A_CHUNK !== 0) continue;
    yield text.slice(start, end);
    start = end;
  }
}

export function chunkIds(packed: string): string[] {
  return Array.from(packed.matchAll(REFERENCE), ([, id = ""]) => id);
}

export function unpack(packed: string, chunkOf: (id: string) => string): string {
  return packed.replace(REFERENCE, (_, id: string) => chunkOf(id));
}

/** At least the length of the action. */
export function unpackedBound(packed: string): number {
  return Math.ceil((packed.length * (LONGEST_CHUNK + 1000)) / (TEXT_ID_LENGTH + 1));
}
