/** The bad write that the address names. Only `version`, `run` and `job` name one: `seen` is where a symptom shows. */
import type { CheckedIncident, IncidentFault, IncidentFields } from "../../questions/overview/types.js";
import { firstPage } from "../parts/pager.js";
import { commandLine, commandName, type NamedTable } from "../parts/commands.js";

export interface Incident {
  /** Such as `raw_orders v6`. */
  readonly title: string;
  /** What the taint routes take. */
  readonly question: { table: string | null; run?: string; job?: string; column?: string; fixed_in: string[] };
  /** The same question for a shell. */
  readonly command: string;
}

/** Takes each list of a report back to its first page. */
export const FIRST_PAGES = Object.fromEntries(
  ["lanes", "runs", "reached", "plan"].flatMap((list) => Object.entries(firstPage(list))),
);

/** Where a new bad write is chosen, what went with the last one goes. */
export const NO_INCIDENT = {
  ...FIRST_PAGES,
  version: null,
  to: null,
  run: null,
  job: null,
  fixed_in: null,
  find: null,
};

export function fieldsOf(search: URLSearchParams, table: NamedTable | null): IncidentFields | null {
  const [from, to, column, run, job] = ["version", "to", "column", "run", "job"].map(
    (name) => search.get(name) || undefined,
  );
  const version = table ? from : undefined;
  if (!version && !run && !job) return null;
  const fixed_in = search.getAll("fixed_in").filter(Boolean);
  return { table: table ? String(table.table_id) : undefined, version, to: version && to, column, run, job, fixed_in };
}

/** Leaves out the values that have a fault. Null where that leaves no bad write. */
export function incidentOf(
  fields: IncidentFields,
  table: NamedTable | null,
  { faults, repairs }: CheckedIncident,
): Incident | null {
  const isSound = (field: IncidentFault["field"]): boolean => faults.every((fault) => fault.field !== field);
  if (!isSound("version")) return null;
  const { version, run, job } = fields;
  const column = isSound("column") ? fields.column : undefined;
  const given = [version ?? [], (isSound("to") && fields.to) || []].flat();
  const ends = [...new Set(given.map((end) => end.replace(/^(?=\d)/, "v")))];
  const versions = ends.length > 0 ? `@${ends.join("..")}` : "";
  const fixed = (name: (table: NamedTable) => string): string[] =>
    repairs.map((repair) => `${name(repair)}@v${repair.version}`);
  return {
    title: [table?.table_name, ends.join(" to "), column && `(${column})`, run && `run ${run}`, job && `job ${job}`]
      .filter(Boolean)
      .join(" "),
    question: {
      table: table && `${table.table_id}${versions}`,
      run,
      job,
      column,
      fixed_in: fixed((each) => String(each.table_id)),
    },
    command: commandLine("taint", table ? [`${commandName(table)}${versions}`] : [], {
      run,
      job,
      column,
      "fixed-in": fixed(commandName),
    }),
  };
}
