/** S3's answers are flat, and every `<` in a value is escaped, so finding an element takes no parser. */

const ENTITIES: Readonly<Record<string, string>> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };

/** The markup inside each element of this name. */
export function* elements(xml: string, name: string): Generator<string, undefined> {
  const [open, close] = [`<${name}>`, `</${name}>`];
  for (let start = xml.indexOf(open); start >= 0; start = xml.indexOf(open, start + 1)) {
    const end = xml.indexOf(close, start);
    yield end < 0 ? "" : xml.slice(start + open.length, end);
  }
}

/** The text of the first element of this name. */
export function element(xml: string, name: string): string | undefined {
  const start = xml.indexOf(`<${name}>`);
  const end = start < 0 ? -1 : xml.indexOf(`</${name}>`, start);
  if (end < 0) return undefined;
  const text = xml.slice(start + name.length + 2, end);
  if (text.startsWith("<![CDATA[")) return text.slice("<![CDATA[".length, -"]]>".length);
  return text.includes("&") ? text.replace(/&(#x[\da-f]{1,5}|#\d{1,6}|[a-z]+);/gi, character) : text;
}

function character(entity: string, name: string): string {
  return name.startsWith("#") ? String.fromCodePoint(Number(`0${name.slice(1)}`)) : (ENTITIES[name] ?? entity);
}
