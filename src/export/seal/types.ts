/** docs/audit.md describes this format. Seals outlive releases, so what a format hashes never changes. */

export const SEAL_FORMAT = "delta-lineage-seal/1";

export const PARTS = ["files", "contents", "records", "file_actions", "saved_history"] as const;
export type PartName = (typeof PARTS)[number];

/** One kind of fact about some commits of a table. */
export interface SealPart {
  /** Both ends count. */
  versions: (readonly [from: number, to: number])[];
  sha256: string;
  /** Two sums that point to the commit, where just one differs. They prove nothing. */
  locator: string;
}

/** A part is left out where no commit has such a fact. */
export interface SealedTable {
  table_id: number;
  table_name: string;
  location: string;
  files?: SealPart;
  contents?: SealPart;
  records?: SealPart;
  file_actions?: SealPart;
  saved_history?: SealPart;
  /** The time of its newest import of saved history, in milliseconds. */
  saved_until?: number;
  /** Its change requests, each with the hashes of its steps in order. */
  requests?: { id: string; steps: string[] }[];
}

export interface Seal {
  format: typeof SEAL_FORMAT;
  sealed_at: string;
  redaction: "none" | "unkeyed" | "keyed";
  /** Of everything else in the seal. */
  sha256: string;
  tables: SealedTable[];
}

export interface SealOptions {
  /** A local file to write it to. */
  readonly output?: string;
}

export interface SealFinding {
  /** The registry's, or for a table that it has lost, the seal's. */
  table_id: number;
  /** As the seal has them. */
  table_name: string;
  location: string;
  /** Where it is known to be one commit. */
  version: number | null;
  request_id: string | null;
  message: string;
}

export interface SealCheck {
  sealed_at: string;
  sha256: string;
  /** How many the seal covers. */
  tables: number;
  commits: number;
  steps: number;
  /** Empty where the seal holds. */
  differences: SealFinding[];
  /** What could not be checked, and what has come in since between sealed facts. */
  unchecked: SealFinding[];
}
