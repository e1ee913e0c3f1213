import { type Document, LineCounter, parseAllDocuments, parseDocument, type YAMLError } from "yaml";

export interface Yaml {
  readonly documents: readonly Document[];
  readonly lineAt: (offset: number | undefined) => number | null;
}

/**
 * Every scalar is text, so that `007` and `no` stay as written. Repeated keys are left to the caller: the library's
 * check takes quadratic time, and a file may hold 20,000 aliases. With "one", a second document is an error.
 */
export function loadYaml(text: string, count: "one"): Yaml & { readonly documents: readonly [Document] };
export function loadYaml(text: string, count: "many"): Yaml;
export function loadYaml(text: string, count: "one" | "many"): Yaml {
  const lineCounter = new LineCounter();
  const options = {
    lineCounter,
    prettyErrors: false,
    schema: "failsafe",
    merge: true,
    uniqueKeys: false,
    logLevel: "error",
  } as const;
  return {
    documents: count === "one" ? [parseDocument(text, options)] : parseAllDocuments(text, options),
    lineAt: (offset) => (offset === undefined ? null : lineCounter.linePos(offset).line),
  };
}

/** Without the file's own text, which the library puts after a colon and which may be a secret. */
export function syntaxCause({ message }: YAMLError): string {
  return message.replace(/(?<=\w): .*|\.$/s, "");
}
