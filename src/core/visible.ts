// What XML forbids, what would break a line, and the marks that reorder text.
const HIDDEN = /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}\ufffe\uffff]/gu;

/** Shows those in JSON's spelling, as the commands' other output does. */
export function visible(text: string): string {
  return text.replace(HIDDEN, (char) =>
    char < " " ? JSON.stringify(char).slice(1, -1) : `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** For text that may keep its line breaks: shows only the marks that would reorder what stands around them. */
export function visibleMarks(text: string): string {
  return text.replace(/\p{Bidi_Control}/gu, visible);
}

/** Cuts from the middle, because long names tend to differ at their ends. */
export function shortened(text: string, most = 60): string {
  const chars = Array.from(text);
  return chars.length <= most
    ? text
    : `${chars.slice(0, most / 3).join("")}…${chars.slice(1 - (most * 2) / 3).join("")}`;
}
