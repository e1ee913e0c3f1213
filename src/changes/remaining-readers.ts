import type { RemainingReader } from "../model/changes.js";
import { unique } from "../model/collections.js";
import { isVague, jobsOf } from "../query/graph/link.js";
import { LinkFinder } from "../query/graph/links.js";
import { bareName, certaintyOf } from "../query/graph/nodes.js";
import { GraphStore } from "../query/graph/store.js";
import { ownersOf } from "../query/labels.js";
import type { Reader } from "../registry/read.js";
import { lastEvent, type StoredRequest } from "./requests.js";

/** The direct readers of what `version` removed, less those that have since run without it. Null where it removed nothing. */
export async function remainingReaders(
  reader: Reader,
  request: StoredRequest,
  version: number | null,
): Promise<RemainingReader[] | null> {
  const { table_id: node, change, column_name: name } = request;
  if (change !== "drop-column" && change !== "rename-column" && change !== "drop-table") return null;
  const [store, ownerOf] = [await GraphStore.open(reader), await ownersOf(reader)];
  // Commits' columns are followed to their names today. A view or script has no version, and keeps the old name.
  const known = lastEvent(request, "created")?.known_version ?? null;
  const points = (name === null ? [null] : unique([store.nameToday(node, known, name), name])).map((column) => ({
    node,
    column,
  }));
  const finder = new LinkFinder(store, "source", true);
  await finder.load(points);

  const found = new Map<string, RemainingReader>();
  for (const link of points.flatMap((point) => finder.linksAt(point))) {
    const { table, newest, flow } = link;
    const jobs = [...jobsOf(link)].flatMap(([job, status]) => (status === "stopped" ? [] : [job]));
    const hasRunSince =
      version !== null && (newest.earliest_possible_version ?? newest.source_version ?? -1) >= version;
    if (jobs.length === 0 || hasRunSince || newest.evidence === "generated") continue;
    const key = `${table.type}/${table.id}`;
    if (found.get(key)?.refers === "yes") continue;
    found.set(key, {
      type: table.type,
      name: bareName(table.name, table.type),
      table_id: newest.target_table_id,
      job_id: jobs.find((job) => job !== null) ?? null,
      refers: isVague(link, name) ? "possibly" : "yes",
      evidence: newest.evidence,
      certainty: certaintyOf(newest),
      owner: ownerOf(table.id, flow?.target),
    });
  }
  return [...found.values()];
}
