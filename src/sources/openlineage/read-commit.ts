/** Reads back an event of `export openlineage`, whose own facet says how sure each edge is. */
import type { ReadPoint, Reference } from "../../core/claim.js";
import { compareText, groupBy } from "../../core/collections.js";
import type { ImportedSource, Statement } from "../../core/imported.js";
import { asInteger } from "../../core/json.js";
import { OBJECT_TYPES } from "../../core/object-types.js";
import { pathReference } from "../../core/reference.js";
import { parseTime } from "../../core/time.js";
import { distinctMappings, fieldMappings } from "./read-columns.js";
import { datasetReference, ownReference } from "./read-datasets.js";
import { type CommitFacet, type Named, type StoredEvent, timeOf } from "./read-event.js";
import { COMMIT_FACET, READ_INDEX } from "./types.js";

type Read = NonNullable<CommitFacet["reads"]>[number];

export function commitFacet(event: StoredEvent): CommitFacet | undefined {
  return event.run?.facets?.[COMMIT_FACET];
}

/** One commit may have been exported before and after its lineage improved. The fullest account stands. */
export function commitStatements(events: readonly StoredEvent[]): Statement[] {
  const count = (event: StoredEvent, certainty?: string): number =>
    (commitFacet(event)?.reads ?? []).filter((read) => (certainty ?? read.certainty) === read.certainty).length;
  const [event] = events.toSorted((a, b) => {
    const [one, other] = [JSON.stringify(a), JSON.stringify(b)];
    const surer = count(b) - count(a) || count(b, "exact") - count(a, "exact");
    return surer || other.length - one.length || compareText(one, other);
  });
  const [output] = event?.outputs ?? [];
  if (!event || !output) return [];
  const { reads = [], jobId, runId = null, user, operation, startedAt = "" } = commitFacet(event) ?? {};
  const datasetKey = ({ namespace, name }: Named): string => `${namespace} ${name}`;
  const columns = groupBy(fieldMappings(output), ({ from }) => from[READ_INDEX] ?? datasetKey(from));
  const sources = reads.map(
    (read, index): ImportedSource => ({
      reference: referenceOf(read),
      point: pointOf(read),
      changesFrom: asInteger(read.changesFromVersion),
      columns: read.columnsKnown ? distinctMappings(columns.get(index) ?? columns.get(datasetKey(read)) ?? []) : null,
      withinTable: read.withinTable,
    }),
  );
  const version = asInteger(output.facets?.version?.datasetVersion);
  return [
    {
      type: "statement",
      evidence: "openlineage",
      secondHand: true,
      target: { name: datasetReference(output).name, path: ownReference(output, true).path },
      sources,
      jobId,
      run: { id: runId, user, operation, version, startedAt: parseTime(startedAt), endedAt: timeOf(event) },
    },
  ];
}

function referenceOf(read: Read): Reference {
  const { table = read.name ?? "" } = read;
  const external = OBJECT_TYPES.find((type) => type === read.external);
  if (external === "location") return pathReference(table);
  return external
    ? { name: [table], path: null, external }
    : { name: table.split("."), path: ownReference(read, true).path };
}

function pointOf(read: Read): ReadPoint {
  const version = asInteger(read.version);
  if (version === null) return { kind: "unknown" };
  if (read.certainty === "exact") return { kind: "version", version };
  return { kind: "guess", from: asInteger(read.earliestPossibleVersion) ?? version, to: version };
}
