/** An edge's evidence and certainty, in words. */
import { traitsOf } from "../../core/evidence-kinds.js";
import { grouped } from "../../core/words.js";
import type { EdgeStory, EdgeWrite } from "../../questions/scene/types.js";

export function evidenceText({ evidence }: Pick<EdgeWrite, "evidence">): string {
  return traitsOf(evidence).sentence ?? evidence;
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
  return `The version is worked out from ${traitsOf(write.evidence).byFiles ? "the files" : "the time of the write"}: most likely v${version}${doubt}.`;
}

/** Null where all the writes are equally sure. */
export function mixtureText({ exact, inferred, unknown }: EdgeStory["certainties"]): string | null {
  const parts = Object.entries({ exact, inferred, "of an unknown version": unknown })
    .filter(([, count]) => count > 0)
    .map(([word, count]) => `${grouped(count)} ${word}`);
  return parts.length > 1 ? `Reads: ${parts.join(", ")}. The line is drawn as the least sure of them.` : null;
}
