import { isAscii } from "node:buffer";
import { messageOf } from "../core/errors.js";
import { endOfString, isObject, type JsonObject, jsonDepth } from "../core/json.js";
import { encodingOf } from "../io/encoding.js";

export const MAX_ACTION_LENGTH = 64 << 20;
export const MAX_NESTING = 200;

const NO_BYTES = new Uint8Array();

/** What is wrong with a log file's content, as a clause. The caller adds the file's name and the fix. */
export class ContentError extends Error {}

/**
 * Cuts a stream of bytes into JSON objects, holding one object at a time.
 * One object a line is the fast path. Others are found by counting brackets, so that
 * pretty-printed objects, several on a line and an enclosing array all read the same.
 */
export class JsonObjectStream {
  private decoder: InstanceType<typeof TextDecoder> | undefined;
  private encoding: string | undefined;
  private head: Uint8Array = NO_BYTES;
  private text = "";
  private line = 1;
  private inArray = false;
  /** Waits for the text to double before scanning an unfinished object again, which keeps the work linear. */
  private retryAt = 0;

  /** `shortcut` sees each line first, and returns true for one that it has dealt with. */
  constructor(
    private readonly onObject: (value: JsonObject, text: string) => void,
    private readonly shortcut?: (line: string) => boolean,
  ) {}

  push(chunk: Uint8Array): void {
    let bytes = chunk;
    const isFirst = !this.encoding;
    if (!this.encoding) {
      if (this.head.length > 0) bytes = Buffer.concat([this.head, chunk]);
      if (bytes.length < 2) {
        this.head = Uint8Array.from(bytes);
        return;
      }
      this.encoding = encodingOf(bytes);
    }
    // Making a decoder costs more than reading a small commit.
    if (!this.decoder && this.encoding === "utf-8" && isAscii(bytes)) {
      this.text += Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("latin1");
    } else {
      this.decoder ??= new TextDecoder(this.encoding, { fatal: true, ignoreBOM: !isFirst });
      this.decode(bytes, true);
    }
    if (this.text.length >= this.retryAt) this.drain();
  }

  end(): void {
    this.decode(undefined, false);
    this.drain();
    if (this.text !== "" || this.inArray || (!this.encoding && this.head.length > 0))
      throw new ContentError(`it is cut short in line ${this.line}`);
  }

  private decode(bytes: Uint8Array | undefined, stream: boolean): void {
    try {
      this.text += this.decoder?.decode(bytes, { stream }) ?? "";
    } catch {
      throw new ContentError(stream ? "it is not UTF-8 text" : "it is cut short inside a character");
    }
  }

  private drain(): void {
    const { text } = this;
    let at = 0;
    let lineEnd = -1;
    while (at < text.length) {
      if (text[at] !== "{") {
        this.skip(text.charAt(at++));
        continue;
      }
      if (at > lineEnd) {
        lineEnd = text.indexOf("\n", at);
        if (lineEnd === -1) lineEnd = text.length;
        if (this.takeLine(text.slice(at, lineEnd).trimEnd())) {
          at = lineEnd;
          continue;
        }
      }
      const end = this.endOfObject(text, at);
      if (end === -1) break;
      this.takeObject(text.slice(at, end));
      at = end;
    }
    this.text = text.slice(at);
    this.refuseLong(this.text);
    this.retryAt = Math.min(this.text.length * 2, MAX_ACTION_LENGTH + 1);
  }

  private skip(char: string): void {
    if (char === "\n") this.line++;
    else if (char === (this.inArray ? "]" : "[")) this.inArray = !this.inArray;
    else if (!/[\s,]/.test(char)) throw new ContentError(`line ${this.line} is not a JSON object`);
  }

  private takeLine(line: string): boolean {
    // Long lines take the slow path, which checks the limits before parsing.
    if (!line.endsWith("}") || line.length > 100_000) return false;
    if (this.shortcut?.(line)) return true;
    if (line.length > 2 * MAX_NESTING && jsonDepth(line) > MAX_NESTING) return false;
    let value: JsonObject;
    try {
      value = JSON.parse(line) as JsonObject;
    } catch {
      return false;
    }
    this.emit(value, line);
    return true;
  }

  private takeObject(text: string): void {
    this.refuseLong(text);
    let value: unknown;
    try {
      value = JSON.parse(text);
    } catch (error) {
      // V8 quotes the text in some messages, and that may hold data values.
      const reason = /^[^"]*? in JSON at position \d+/.exec(messageOf(error))?.[0];
      throw new ContentError(`line ${this.line} is not valid JSON${reason ? ` (${reason})` : ""}`);
    }
    if (isObject(value)) this.emit(value, text);
    for (let at = text.indexOf("\n"); at !== -1; at = text.indexOf("\n", at + 1)) this.line++;
  }

  private emit(value: JsonObject, text: string): void {
    try {
      this.onObject(value, text);
    } catch (error) {
      throw error instanceof ContentError ? new ContentError(`in line ${this.line}, ${error.message}`) : error;
    }
  }

  private endOfObject(text: string, start: number): number {
    let depth = 0;
    for (let at = start; at < text.length; at++) {
      const char = text[at];
      if (char === '"') {
        const end = endOfString(text, at);
        if (end === -1) return -1;
        at = end - 1;
      } else if ((char === "{" || char === "[") && ++depth > MAX_NESTING) {
        throw new ContentError(`line ${this.line} nests deeper than the limit of ${MAX_NESTING} levels`);
      } else if ((char === "}" || char === "]") && --depth === 0) {
        return at + 1;
      }
    }
    return -1;
  }

  private refuseLong(text: string): void {
    if (text.length <= MAX_ACTION_LENGTH) return;
    throw new ContentError(`the action in line ${this.line} is longer than the limit of ${MAX_ACTION_LENGTH >> 20} MB`);
  }
}
