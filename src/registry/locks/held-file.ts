import { close, closeSync, fstatSync, openSync } from "node:fs";

/**
 * The last to close a replaced file waits while the system frees it, which for a large one is half a second. DuckDB closes
 * on the main thread, so this holds the file too. Returns what lets it go.
 */
export function holdFile(path: string): () => void {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, "r");
  } catch {
    // DuckDB fails too, and says why.
  }
  return () => {
    if (descriptor === undefined) return;
    // A late close of a file that can be opened again would drop this process's next lock on it.
    if (fstatSync(descriptor).nlink > 0) closeSync(descriptor);
    else close(descriptor, () => {});
    descriptor = undefined;
  };
}
