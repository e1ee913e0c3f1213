/** Something that could not be read (`error`, tried again by every crawl), or that limits an answer (`warning`). */
export interface Problem {
  readonly code: string;
  readonly severity: "error" | "warning";
  readonly version: number | null;
  readonly file: string | null;
  readonly cause: string;
  readonly fix: string;
}

export function warning(code: string, version: number | null, cause: string, fix: string): Problem {
  return { code, severity: "warning", version, file: null, cause, fix };
}
