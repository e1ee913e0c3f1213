/** The bad write that the address names. */
import { shellWord } from "../../core/shell-word.js";
import type { Description } from "../../questions/describe/types.js";
import type { Parameters } from "../address.js";

export interface Incident {
  /** Such as `raw_orders v6`. */
  readonly title: string;
  /** What the taint routes take. */
  readonly question: Parameters;
  readonly fixedIn: readonly string[];
  /** The same question for a shell. */
  readonly command: string;
}

/** Where a new bad write is chosen, what went with the last one goes. */
export const NO_INCIDENT: Parameters = Object.fromEntries(
  ["version", "to", "column", "run", "job", "fixed_in", "find", "lanes", "reached", "plan"].map((name) => [name, null]),
);

export function incidentOf(search: URLSearchParams, table: Description | null): Incident | null {
  const [from, to, column, run, job] = ["version", "to", "column", "run", "job"].map(
    (name) => search.get(name) || null,
  );
  const ends =
    table && from ? [from, ...(to && to !== from ? [to] : [])].map((end) => end.replace(/^(?=\d)/, "v")) : [];
  if (ends.length === 0 && !run && !job) return null;
  const versions = ends.length > 0 ? `@${ends.join("..")}` : "";
  const fixedIn = search.getAll("fixed_in").filter(Boolean);
  const flags = Object.entries({ run, job, column, "fixed-in": fixedIn }).flatMap(([flag, values]) =>
    [values ?? []].flat().map((value) => `--${flag} ${shellWord(value)}`),
  );
  // The name of a table that is gone may be another's by now, and one with a dash in front would be taken for a flag.
  const name =
    table && (table.status === "active" && !table.table_name.startsWith("-") ? table.table_name : table.table_id);
  return {
    title: [table?.table_name, ends.join(" to "), column && `(${column})`, run && `run ${run}`, job && `job ${job}`]
      .filter(Boolean)
      .join(" "),
    question: { table: table && `${table.table_id}${versions}`, run, job, column, fixed_in: fixedIn },
    fixedIn,
    command: ["delta-lineage taint", ...(table ? [shellWord(`${name}${versions}`)] : []), ...flags].join(" "),
  };
}
