import { type Problem, warning } from "../core/problem.js";
import type { Protocol } from "./metadata.js";

const NEWEST_READER_VERSION = 3;

const CATALOG_FEATURES = new Set([
  "catalogManaged",
  "catalogOwned-preview",
  "coordinatedCommits-preview",
  "managedCommit-preview",
]);

// Features that leave the log's layout as we read it.
const HARMLESS_FEATURES = new Set([
  "collations",
  "columnMapping",
  "deletionVectors",
  "geospatial",
  "timestampNanos",
  "timestampNtz",
  "typeWidening",
  "v2Checkpoint",
  "vacuumProtocolCheck",
  "variantShredding",
  "variantType",
]);

/** What a table's current protocol means for the completeness of its history. */
export function protocolWarnings(protocol: Protocol, version: number): Problem[] {
  const warnings: Problem[] = [];
  if ([...protocol.readerFeatures, ...protocol.writerFeatures].some((name) => CATALOG_FEATURES.has(name))) {
    warnings.push(
      warning(
        "catalog-managed",
        version,
        "A catalog manages this table's commits. Staged ones are not read, so the newest versions may be missing.",
        "They appear once the catalog publishes them to _delta_log.",
      ),
    );
  }
  const unknown = protocol.readerFeatures.filter(
    (name) => !CATALOG_FEATURES.has(name) && !HARMLESS_FEATURES.has(name.replace(/-(?:preview|dev)$/, "")),
  );
  if ((protocol.readerVersion ?? 0) > NEWEST_READER_VERSION) unknown.push(`reader version ${protocol.readerVersion}`);
  if (unknown.length > 0) {
    warnings.push(
      warning(
        "unknown-feature",
        version,
        `The table needs ${unknown.join(", ")}, which this release does not know, so its files may be incomplete.`,
        "Upgrade delta-lineage.",
      ),
    );
  }
  return warnings;
}
