/** An erasure's places and steps, for a terminal and as a script. */
import { groupBy, unique } from "../../core/collections.js";
import { counted, grouped, oneOf } from "../../core/words.js";
import type { Erasure, ErasureRow } from "../../data/erasure/types.js";
import { paragraph, tableLines } from "./layout.js";
import { comment, SCRIPT_WIDTH } from "./repair-plan.js";
import { inert } from "./text.js";

const SHOWN_OF_A_KIND = 10;
const THEN = "Then run `delta-lineage crawl`, and ask again.";

function summary({ verdict, rows, searched }: Erasure): string {
  const columns = `Searched ${oneOf(searched, 10, "and") || "no column"}.`;
  if (verdict === "erased") return `Erased from every known copy, from their logs and from the registry. ${columns}`;
  const unknown = rows.filter(({ state }) => state === "unknown").length;
  const unchecked = `${counted(unknown, "place")} could not be checked`;
  if (verdict === "unknown") return `Not found in any known copy, but ${unchecked}. ${columns}`;
  const inData = rows.filter(({ state }) => ["live", "hidden", "history"].includes(state));
  const [files, tables] = [unique(inData.map(({ file }) => file)), unique(inData.map(({ table_id }) => table_id))];
  const logs = unique(rows.flatMap(({ state, file }) => (state === "log" ? [file] : [])));
  const places = [
    ...(files.length > 0 ? [`${counted(files.length, "data file")} of ${counted(tables.length, "table")}`] : []),
    ...(logs.length > 0 ? [`${counted(logs.length, "place")} in the logs`] : []),
    ...(rows.some(({ state }) => state === "registry") ? ["the registry"] : []),
  ];
  return `Not erased: found in ${oneOf(places, 3, "and")}${unknown > 0 ? `, and ${unchecked}` : ""}. ${columns}`;
}

/** The folder that all the files are in, so that no row repeats it. */
function sharedFolder(rows: readonly ErasureRow[]): string {
  const [first = "", ...others] = rows.flatMap(({ file }) => file ?? []);
  let folder = first.slice(0, first.lastIndexOf("/") + 1);
  while (others.some((file) => !file.startsWith(folder))) folder = folder.replace(/[^/]*\/$/, "");
  return /[^/]\/[^/]+\/$/.test(folder) ? folder : "";
}

function placeLines(rows: readonly ErasureRow[]): string[] {
  if (rows.length === 0) return [];
  const kinds = [...groupBy(rows, ({ state, table_name }) => `${state} ${table_name}`).values()];
  const shown = kinds.flatMap((same) => same.slice(0, SHOWN_OF_A_KIND));
  const folder = sharedFolder(shown);
  const more = rows.length - shown.length;
  return [
    "",
    ...tableLines(shown, [
      { title: "State", cell: (row) => row.state },
      { title: "Table", cell: (row) => row.table_name ?? "" },
      { title: "Column", cell: (row) => row.column_name ?? "" },
      { title: "Version", cell: (row) => (row.version === null ? "" : `v${row.version}`), align: "right" },
      { title: "Rows", cell: (row) => (row.row_count === null ? "" : grouped(row.row_count)), align: "right" },
      { title: "What", cell: (row) => row.detail },
      shown.some(({ file }) => file !== null) && { title: "File", cell: (row) => row.file?.slice(folder.length) ?? "" },
    ]),
    ...(more > 0 ? paragraph(`And ${grouped(more)} more like these, which --format csv lists.`) : []),
    ...(folder === "" ? [] : ["", ...paragraph(`Files are in ${folder}`)]),
  ];
}

/** Statements and paths are never wrapped, so that they can be copied. */
function stepLines({ plan }: Erasure): string[] {
  const steps = plan.flatMap(({ text, sql, files = [] }) => [
    "",
    ...(sql === null ? commented(`TO DO: ${text}`) : [...commented(text), inert(sql)]),
    ...files.map((file) => comment(`  ${file}`)),
  ]);
  return plan.some(({ sql }) => sql !== null) ? [...steps, "", ...commented(THEN)] : steps;
}

function commented(text: string): string[] {
  return paragraph(text, SCRIPT_WIDTH).map(comment);
}

export function erasureLines(erasure: Erasure): string[] {
  const { rows, plan, caveats } = erasure;
  return [
    ...paragraph(summary(erasure)),
    ...placeLines(rows),
    "",
    ...caveats.flatMap((caveat) => paragraph(`Note: ${caveat}`)),
    ...(plan.length > 0
      ? ["", ...paragraph("To finish, run this Spark SQL in order. --format sql prints it as a script.")]
      : []),
    ...stepLines(erasure),
  ];
}

export function erasureScript(erasure: Erasure): string[] {
  const unknown = erasure.rows.filter(({ state }) => state === "unknown");
  const doubts = unique(
    unknown.map(
      ({ table_name, column_name, detail }) =>
        `Unknown: ${table_name}${column_name ? `.${column_name}` : ""}: ${detail}.`,
    ),
  );
  return [
    ...[summary(erasure), ...doubts, ...erasure.caveats.map((caveat) => `Note: ${caveat}`)].flatMap(commented),
    ...stepLines(erasure),
  ];
}
