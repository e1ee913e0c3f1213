/** An edge's evidence and certainty, in words. */
import type { Evidence } from "../../core/claim.js";
import type { EdgeWrite } from "../../questions/scene/types.js";

const EVIDENCE: Record<Evidence, string> = {
  declared: "The writer named this source in the commit's stamp.",
  sql: "The SQL in the commit's stamp reads this source.",
  clone: "The commit is a CLONE of this source.",
  restore: "The commit restored an earlier version.",
  files: "The commit added files that lie under this source.",
  stream: "The checkpoint of the stream that made the commit names this source.",
  predicate: "The conditions that the commit logged test these columns.",
  generated: "The schema has a generated column.",
  openlineage: "An OpenLineage event tells of it.",
  databricks: "Databricks' lineage tables tell of it.",
  dbt: "A dbt model reads this source.",
  catalog: "A definition in the catalog reads this source.",
  script: "An imported SQL script reads this source.",
  definition: "An imported definition names this source.",
};

export function evidenceText({ evidence }: EdgeWrite): string {
  return EVIDENCE[evidence as Evidence] ?? evidence;
}

export function certaintyText(write: EdgeWrite): string {
  const { certainty, source_version: version, earliest_possible_version: earliest } = write;
  if (write.is_definition) return "This is a rule, and no record of one read, so it names no version.";
  if (certainty === "unknown") return "Nothing says which version was read, and it cannot be worked out.";
  if (version === null)
    return certainty === "exact"
      ? "The read is on record, and the source has no versions."
      : "A rule is taken to explain this write. No version is on record.";
  if (certainty === "exact") return "The version that was read is on record.";
  const doubt = earliest !== null && earliest < version ? `, and it may have been as early as v${earliest}` : "";
  return `The version is worked out from ${write.evidence === "files" || write.evidence === "restore" ? "the files" : "the time of the write"}: most likely v${version}${doubt}.`;
}
