/**
 * What each kind of evidence implies. Code asks for a trait, and never for a kind by name.
 * It is in `core` because resolution, the questions and the page all read it.
 */

export interface EvidenceTraits {
  readonly origin: "log" | "stamp" | "import";
  /** It comes from a rule, such as a script, and from no record of the write. */
  readonly rule?: "always" | "sometimes";
  /** It is the text that the write ran, so it names everything that gave a column. */
  readonly isStatement?: true;
  /** Its job is named for a file, so other evidence may know that job by another name. */
  readonly jobIsFile?: true;
  /** It gives column lineage within a table, and no edge between tables. */
  readonly columnsOnly?: true;
  /** It computes a column from the same row, whoever writes that. */
  readonly sameRow?: true;
  /** It chooses its source's version, so a read of its own table is more than a write following the last. */
  readonly ownVersion?: true;
  /** A version that it does not state is worked out from files, and not from times. */
  readonly byFiles?: true;
  readonly restores?: true;
  /** It tells of the past by the commits' own clock, so a table or version that came later is not what it names. */
  readonly ownClock?: true;
  /** What it calls a run is a whole session, which need not be one job that can be run again. */
  readonly sessions?: true;
  /** It takes only the rows that its source added, and none while that is idle. */
  readonly streams?: true;
  /** How a source is known, after its name. The default is the kind's name. */
  readonly phrase?: string;
  readonly sentence: string;
}

/** From the surest to the least sure: the engine's own word first. */
const KINDS = {
  clone: { origin: "log", ownVersion: true, phrase: "cloned", sentence: "The commit is a CLONE of this source." },
  restore: {
    origin: "log",
    ownVersion: true,
    byFiles: true,
    restores: true,
    phrase: "restored",
    sentence: "The commit restored an earlier version.",
  },
  stream: {
    origin: "log",
    ownVersion: true,
    streams: true,
    phrase: "from the stream's checkpoint",
    sentence: "The checkpoint of the stream that made the commit names this source.",
  },
  declared: {
    origin: "stamp",
    phrase: "declared in the stamp",
    sentence: "The writer named this source in the commit's stamp.",
  },
  sql: {
    origin: "stamp",
    isStatement: true,
    phrase: "named in the SQL",
    sentence: "The SQL in the commit's stamp reads this source.",
  },
  files: {
    origin: "log",
    byFiles: true,
    phrase: "its files were added",
    sentence: "The commit added files that lie under this source.",
  },
  spark: {
    origin: "import",
    ownClock: true,
    sessions: true,
    phrase: "from Spark's event log",
    sentence: "The plan in Spark's event log reads this source.",
  },
  openlineage: { origin: "import", sentence: "An OpenLineage event tells of it." },
  databricks: { origin: "import", sentence: "Databricks' lineage tables tell of it." },
  dbt: { origin: "import", rule: "sometimes", sentence: "A dbt model reads this source." },
  catalog: { origin: "import", sentence: "A definition in the catalog reads this source." },
  script: { origin: "import", rule: "always", jobIsFile: true, sentence: "An imported SQL script reads this source." },
  definition: { origin: "import", rule: "always", sentence: "An imported definition names this source." },
  predicate: {
    origin: "log",
    columnsOnly: true,
    sentence: "The conditions that the commit logged test these columns.",
  },
  generated: { origin: "log", columnsOnly: true, sameRow: true, sentence: "The schema has a generated column." },
} as const satisfies Record<string, EvidenceTraits>;

export type Evidence = keyof typeof KINDS;
export type ImportedEvidence = {
  [Kind in Evidence]: (typeof KINDS)[Kind]["origin"] extends "import" ? Kind : never;
}[Evidence];

const NAMES = Object.keys(KINDS) as Evidence[];

export const IMPORTED_EVIDENCE = NAMES.filter((kind): kind is ImportedEvidence => KINDS[kind].origin === "import");

/** It takes any text, since that is how rows have it. A kind that is not listed has no trait. */
export function traitsOf(evidence: string): Partial<EvidenceTraits> {
  return Object.hasOwn(KINDS, evidence) ? KINDS[evidence as Evidence] : {};
}

export function rankOf(evidence: Evidence): number {
  return NAMES.indexOf(evidence);
}

export function isImported(evidence: string): boolean {
  return traitsOf(evidence).origin === "import";
}

/** An SQL list of the kinds that pass. */
export function kindsWhere(test: (traits: EvidenceTraits) => unknown): string {
  return `(${NAMES.filter((kind) => test(KINDS[kind]))
    .map((kind) => `'${kind}'`)
    .join(", ")})`;
}
