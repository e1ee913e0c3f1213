/** What the type of a node means to a walk. */
import type { Certainty } from "../core/claim.js";
import { traitsOf } from "../core/evidence-kinds.js";
import { isDataset, type ObjectType } from "../core/object-types.js";

/** These keep the rows that were written to them. Any other shows what its sources hold. */
export const STORED_TYPES: readonly ObjectType[] = ["table", "location", "topic", "stream"];

export function isStored(type: ObjectType): boolean {
  return STORED_TYPES.includes(type);
}

/** For where the type is shown beside the name. */
export function bareName(name: string, type: ObjectType): string {
  return !isDataset(type) && name.startsWith(`${type}:`) ? name.slice(type.length + 1) : name;
}

/** A view has no version that could be unknown, and what a script or task says of a commit is only ever inferred. */
export function certaintyOf(edge: { certainty: Certainty; evidence: string; source_type: ObjectType }): Certainty {
  const { certainty, evidence, source_type } = edge;
  if (certainty !== "unknown") return certainty;
  const { rule } = traitsOf(evidence);
  if (rule === "always") return "inferred";
  return isStored(source_type) ? certainty : rule ? "inferred" : "exact";
}
