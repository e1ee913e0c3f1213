/** A line stands for all the writes between two nodes, so it is as sure as the least sure of them. */
import { certaintyOf, leastSure } from "../../core/certainty.js";
import type { Certainty } from "../../core/claim.js";
import { groupBy } from "../../core/collections.js";
import type { LineageGraph } from "../../graph/graph.js";
import type { LinkEdge, NodeId } from "../../graph/model.js";
import { WANTED } from "../../registry/wanted.js";

interface KindOfWrite extends Pick<LinkEdge, "certainty" | "evidence" | "source_type" | "source_table_id"> {
  source_name: string | null;
  target_table_id: number | null;
  target_name: string | null;
}

const KIND = "source_table_id, source_name, source_type, target_table_id, evidence, certainty";
const UNTIL_THEN = `
  SEMI JOIN (FROM _derived.commits WHERE table_id ${WANTED} AND epoch_ms(committed_at) <= $at)
    ON table_id = target_table_id AND version = target_version`;
const kindsSql = (isToday: boolean): string => `
  SELECT DISTINCT ${KIND}, NULL AS target_name
  FROM (FROM _derived.edges WHERE target_table_id ${WANTED}) ${isToday ? "" : UNTIL_THEN}
  UNION SELECT ${KIND}, target_name FROM _derived.object_edges
  WHERE is_run AND coalesce(epoch_ms(seen_at) <= $at, true)
    AND (target_table_id ${WANTED} OR target_name IN (SELECT unnest($names::JSON::VARCHAR[])))`;

/** `newest` is the certainty of the newest write, or of the definition where there is none. */
export type LineCertainty = (source: NodeId, target: NodeId, newest: Certainty) => Certainty;

/** For the lines into `targets`, at the graph's time. */
export async function lineCertainty(graph: LineageGraph, targets: readonly NodeId[]): Promise<LineCertainty> {
  const rows = await graph.reader.all<KindOfWrite>(kindsSql(graph.isToday), {
    ids: targets.filter((node) => typeof node === "number"),
    names: targets.filter((node) => typeof node === "string"),
    at: graph.at,
  });
  const byPair = groupBy(rows, (row) =>
    JSON.stringify([row.source_table_id ?? row.source_name, row.target_table_id ?? row.target_name]),
  );
  return (source, target, newest) =>
    leastSure([newest, ...(byPair.get(JSON.stringify([source, target])) ?? []).map(certaintyOf)]);
}
