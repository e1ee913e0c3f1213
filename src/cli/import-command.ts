import type { Command } from "commander";
import { counted, grouped } from "../core/words.js";
import type { EdgeChange, ImportOptions, ImportSource, ImportSummary } from "../sources/types.js";
import { type CommonOptions, configurationOf, defineCommand, EXIT, exitCodes, registryOf } from "./command.js";
import { paragraph, tableLines } from "./output/layout.js";
import { log, print } from "./output/print.js";
import { REQUIRE_EXISTING } from "./values.js";

export type ImportFlags = CommonOptions & Omit<ImportOptions, "onNotice">;

const REJECTIONS_SHOWN = 50;
const EDGE_KEYS = [
  "change",
  "source_table",
  "source_version",
  "target_table",
  "target_version",
  "evidence",
  "certainty",
  "columns",
  "previously",
];

/** A subcommand with the options that every import takes. */
export function defineImport(parent: Command, name: string, summary: string, ...examples: string[]): Command {
  return defineCommand(parent, name, summary, ...examples)
    .option("--dry-run", "print the edges that would be added, changed or removed, and save nothing")
    .option("--redact", "keep data values out of a new registry; it then stays redacted")
    .option(...REQUIRE_EXISTING)
    .addHelpText(...exitCodes({ partial: "some record could not be read, and was left out" }));
}

export async function runImport(flags: ImportFlags, source: ImportSource): Promise<void> {
  const { redact, requireExisting } = { ...(await configurationOf(flags)), ...flags };
  const summary = await registryOf(flags).import(source, { ...flags, redact, requireExisting });
  const { rejections, edges, caveats, ...counts } = summary;
  for (const { file, line, message } of rejections.slice(0, REJECTIONS_SHOWN))
    log(`${file}${line === null ? "" : `, line ${line}`}: ${message}`, "error");
  if (summary.rejected > REJECTIONS_SHOWN)
    log(`${counted(summary.rejected - REJECTIONS_SHOWN, "more record")} left out.`, "error");
  const total = summary.added_edges + summary.changed_edges + summary.removed_edges;
  const notes =
    summary.dry_run && total > edges.length
      ? [...caveats, `Only the first ${grouped(edges.length)} edges are listed.`]
      : caveats;
  const lines = (): string[] => [
    ...(summary.dry_run && edges.length > 0 ? [...edgeLines(edges), ""] : []),
    ...paragraph(summaryText(summary)),
  ];
  print(
    flags.format,
    summary.dry_run ? { rows: edges, columns: EDGE_KEYS, caveats: notes, lines } : { rows: [counts], caveats, lines },
  );
  if (summary.rejected > 0) process.exitCode = EXIT.partial;
}

function summaryText({
  dry_run,
  records,
  new_records,
  rejected,
  added_edges,
  changed_edges,
  removed_edges,
}: ImportSummary): string {
  const read = `${counted(records, "record")} (${grouped(new_records)} new${rejected > 0 ? `, ${grouped(rejected)} more left out` : ""})`;
  const edges = `${counted(added_edges, "edge")} added, ${grouped(changed_edges)} changed, ${grouped(removed_edges)} removed`;
  return dry_run ? `Dry run, so nothing was saved. It would import ${read}: ${edges}.` : `Imported ${read}: ${edges}.`;
}

function edgeLines(edges: readonly EdgeChange[]): string[] {
  const at = (name: string, version: number | null): string => (version === null ? name : `${name} v${version}`);
  return tableLines(edges, [
    { title: "Change", cell: (edge) => edge.change },
    { title: "Source", cell: (edge) => at(edge.source_table, edge.source_version) },
    { title: "Target", cell: (edge) => at(edge.target_table, edge.target_version) },
    { title: "Evidence", cell: (edge) => `${edge.evidence}, ${edge.certainty}` },
    { title: "Columns", cell: (edge) => (edge.change === "remove" ? "" : String(edge.columns ?? "unknown")) },
    edges.some((edge) => edge.previously) && { title: "Was", cell: (edge) => edge.previously ?? "" },
  ]);
}
