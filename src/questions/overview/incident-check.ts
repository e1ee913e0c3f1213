/** Tries each value of an incident by itself, so that the page can name a bad one and report on the rest. */
import { DeltaLineageError, OptionError } from "../../core/errors.js";
import { LineageGraph } from "../../graph/graph.js";
import { findTable } from "../../graph/lookup/find-table.js";
import type { Reader } from "../../registry/snapshots/read.js";
import { type FoundIncident, findIncident } from "../taint/incident.js";
import type { CheckedIncident, IncidentFault, IncidentFields } from "./types.js";

const BAD_VALUE = /^(?:usage$|unknown-|ambiguous-)/;

export async function checkIncident(reader: Reader, fields: IncidentFields): Promise<CheckedIncident> {
  const graph = await LineageGraph.open(reader, undefined, { withExpressions: false });
  const checked: CheckedIncident = { faults: [], repairs: [] };
  let sound: IncidentFields = { ...fields, to: undefined, column: undefined, fixed_in: [] };
  const attempt = async (field: IncidentFault["field"], value: string): Promise<FoundIncident | null> => {
    const tried = { ...sound, ...(field === "fixed_in" ? { fixed_in: [value] } : { [field]: value || undefined }) };
    const { table, version, to, run, job, column, fixed_in } = tried;
    const ends = [version, to].filter((end) => end !== undefined);
    try {
      if (!ends.every((end) => /^(?:v?\d+|latest)$/i.test(end)))
        throw new DeltaLineageError("usage", `"${value}" is not a version.`, "Write its number.");
      const origin = { table: table && (ends.length > 0 ? `${table}@${ends.join("..")}` : table), run, job };
      const found = await findIncident(graph, origin, { column, fixedIn: fixed_in });
      sound = tried;
      return found;
    } catch (error) {
      if (!(error instanceof DeltaLineageError && BAD_VALUE.test(error.code))) throw error;
      // That hint is about a command's syntax, which a form does not have.
      const hint = error instanceof OptionError ? "" : error.hint;
      checked.faults.push({ field, value, text: `${error.message} ${hint}`.trim() });
      return null;
    }
  };

  if (!(await attempt("version", fields.version ?? ""))) return checked;
  if (fields.version !== undefined && fields.to !== undefined) await attempt("to", fields.to);
  if (fields.column !== undefined) await attempt("column", fields.column);
  for (const value of fields.fixed_in) {
    const [repair] = (await attempt("fixed_in", value))?.fixed ?? [];
    if (!repair) continue;
    const { table_id, table_name, status } = await findTable(reader, String(repair.table_id));
    checked.repairs.push({ value, table_id, table_name, status, version: repair.version });
  }
  return checked;
}
