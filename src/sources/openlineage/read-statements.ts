/** What a run wrote, and from what. */
import type { ReadPoint } from "../../core/claim.js";
import { groupBy, unique } from "../../core/collections.js";
import type { ImportedRun, ImportedSource, Statement } from "../../core/imported.js";
import type { Int64 } from "../../core/json.js";
import { objectReference } from "../../core/reference.js";
import { knownDialect } from "../../sql/dialects.js";
import { distinctMappings, type FieldMapping, fieldMappings } from "./read-columns.js";
import { datasetReference, keyOf, keysOf, systemOf } from "./read-datasets.js";
import type { MergedDataset, Run } from "./read-runs.js";

/** The Spark listener has habits of its own, which fixtures/openlineage records. */
function isListener({ facets, jobFacets, events }: Run): boolean {
  const engine = facets.processing_engine;
  if (engine?.name === "spark" && engine.openlineageAdapterVersion !== undefined) return true;
  return jobFacets.jobType?.integration === "SPARK" && (events[0]?.producer ?? "").endsWith("/integration/spark");
}

/** The listener reports the scan within a write as a write of the table that was scanned. */
export function writtenBy(run: Run): readonly MergedDataset[] {
  if (!isListener(run) || !/(?:^|\.)scan_/.test(run.job ?? "")) return run.outputs;
  const read = new Set(run.inputs.map(keyOf));
  return run.outputs.filter((output) => !read.has(keyOf(output)));
}

export function rowsWritten(run: Run, { facets }: MergedDataset): Int64 | null {
  return facets?.outputStatistics?.rowCount ?? (run.outputs.length === 1 ? run.facets.rowCount?.output : null) ?? null;
}

/** `isRule` is for a job event, which says what a job does and not that it ran. */
export function statementsOf(run: Run, isRule: boolean): Statement[] {
  const listener = isListener(run);
  const streams = run.jobFacets.jobType?.processingType?.toUpperCase() === "STREAMING";
  if (!isRule && run.status !== "completed" && !(streams && run.status === "running")) return [];
  // The listener makes a run of each micro-batch.
  const continuous = streams && !(listener && run.status === "completed");
  const { parent, externalQuery } = run.facets;
  const common: ImportedRun = {
    id: run.id,
    otherIds: unique(
      [externalQuery?.externalQueryId, parent?.run?.runId, parent?.root?.run?.runId].flatMap((id) => id ?? []),
    ),
    startedAt: run.startedAt,
    endedAt: continuous ? (run.endedAt ?? run.lastHeardAt) : run.endedAt,
    ...(continuous && { continuous }),
    ...(listener && { byListener: true }),
  };
  const outputs = writtenBy(run).map((output) => ({ output, columns: columnsByInput(run, output) }));
  const statement = { type: "statement", evidence: "openlineage", jobId: run.job } as const;
  const sourceOf = (input: MergedDataset, isTarget: boolean, mappings?: FieldMapping[]): ImportedSource => ({
    reference: datasetReference(input),
    point: streams || isRule ? undefined : readPoint(input, isTarget),
    columns: mappings && distinctMappings(mappings),
  });

  if (outputs.length === 0) {
    // The listener's runs with no output are steps within some write.
    if (listener || run.job === null || run.inputs.length === 0) return [];
    const sources = run.inputs.map((input) => sourceOf(input, false));
    return [{ ...statement, target: objectReference("job", run.job), sources, run: isRule ? null : common }];
  }
  const inputs = new Map(run.inputs.map((input) => [keyOf(input), input]));
  const traced = new Set(outputs.flatMap(({ columns }) => [...columns.keys()]));
  return outputs.map(({ output, columns }): Statement => {
    // An input feeds every output, unless column lineage shows that it feeds only others.
    const feeds = (key: string): boolean => columns.size === 0 || columns.has(key) || !traced.has(key);
    const sources = unique([...inputs.keys(), ...columns.keys()])
      .filter(feeds)
      .map((key) => {
        const mappings = columns.get(key);
        const { namespace, name } = mappings?.[0]?.from ?? {};
        return sourceOf(inputs.get(key) ?? { namespace, name, versions: [] }, key === keyOf(output), mappings);
      });
    const target = datasetReference(output);
    const { query = null, dialect = listener ? "spark" : systemOf(output.namespace) } = run.jobFacets.sql ?? {};
    const written: ImportedRun = {
      ...common,
      version: continuous ? null : writtenVersion(output, listener),
      rows: continuous ? null : rowsWritten(run, output),
      operation: output.facets?.lifecycleStateChange?.lifecycleStateChange,
    };
    return {
      ...statement,
      target,
      sources,
      // With no inputs to go by, the names in another system's SQL would be taken for the lake's.
      sql: target.external && sources.length === 0 ? null : query,
      dialect: knownDialect(dialect),
      run: isRule ? null : written,
    };
  });
}

function columnsByInput(run: Run, output: MergedDataset): Map<string, FieldMapping[]> {
  const inputs = new Map(run.inputs.flatMap((input) => keysOf(input).map((key) => [key, keyOf(input)] as const)));
  return groupBy(fieldMappings(output), ({ from }) => {
    const key = keyOf(from);
    return inputs.get(key) ?? key;
  });
}

/** Null for what is no Delta version, such as a hash or an Iceberg snapshot id. */
function versionNumber(text: string | undefined): number | null {
  const digits = /^v?(\d{1,15})$/i.exec(text ?? "")?.[1];
  return digits === undefined ? null : Number(digits);
}

/** At the start of a run, the listener gives the version before the write. */
function writtenVersion({ versions }: MergedDataset, listener: boolean): number | null {
  const atEnd = versions.findLast(({ eventType }) => eventType === "COMPLETE");
  return versionNumber((atEnd ?? (listener ? undefined : versions.at(-1)))?.text);
}

/** Events give the version that is newest as they are sent. Where two differ, the read lies between them. */
function readPoint({ versions }: MergedDataset, isTarget: boolean): ReadPoint | undefined {
  const numbers = versions.flatMap(({ text }) => versionNumber(text) ?? []).sort((a, b) => a - b);
  const [from, to] = [numbers[0], numbers.at(-1)];
  if (from === undefined || to === undefined) return undefined;
  if (from === to) return { kind: "version", version: from };
  return isTarget ? undefined : { kind: "range", from, to };
}
