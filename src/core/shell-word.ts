/** One argument for a shell, whatever the text holds. */
export function shellWord(text: string): string {
  if (/^\w[\w./:=@-]*$|^\/[\w./=-]*$/.test(text)) return text;
  if (!/[\p{Cc}\p{Cf}]/u.test(text)) return `'${text.replaceAll("'", String.raw`'\''`)}'`;
  // A terminal acts on a pasted control character before the shell sees any quote.
  const bytes = (character: string): string =>
    [...new TextEncoder().encode(character)].map((byte) => `\\${byte.toString(8).padStart(3, "0")}`).join("");
  return `$'${text.replace(/[\p{Cc}\p{Cf}'\\!]/gu, bytes)}'`;
}
