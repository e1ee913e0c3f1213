/** One argument for a POSIX shell, whatever the text holds. */
export function shellWord(text: string): string {
  return /^\w[\w./:=-]*$|^\/[\w./=-]*$/.test(text) ? text : `'${text.replaceAll("'", String.raw`'\''`)}'`;
}
