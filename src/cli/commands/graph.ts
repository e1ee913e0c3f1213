import { extname } from "node:path";
import { type Command, Option } from "commander";
import { DeltaLineageError } from "../../core/errors.js";
import { GRAPH_DIRECTIONS, GRAPH_FORMATS, GRAPH_LEVELS, type GraphOptions } from "../../export/types.js";
import type { Hop } from "../../questions/trace/types.js";
import { type CommonOptions, defineCommand, formatOption, registryOf } from "../command.js";
import { tableLines } from "../output/layout.js";
import { FORMATS, type Format, log, print } from "../output/print.js";
import { HOP_KEYS } from "../output/tree.js";
import { COLUMN, DEPTH, DIRECT_ONLY, GRAPH_AT, SUBJECT } from "../values.js";

type PictureFormat = NonNullable<GraphOptions["format"]>;

interface GraphFlags extends Omit<CommonOptions, "format">, Omit<GraphOptions, "format"> {
  readonly format?: PictureFormat | Format;
}

const BY_EXTENSION: Readonly<Record<string, PictureFormat>> = {
  ".svg": "svg",
  ".dot": "dot",
  ".gv": "dot",
  ".mmd": "mermaid",
  ".mermaid": "mermaid",
};

export function addCommands(program: Command): void {
  const command = defineCommand(
    program,
    "graph",
    "draw the lineage of a table, version or column",
    "graph clean_orders --output lineage.svg",
    "graph agg_daily_sales.total_revenue --direction upstream --format mermaid",
    "graph clean_orders@v2 --format dot",
  );
  formatOption(
    command,
    [...GRAPH_FORMATS, ...FORMATS],
    "a picture, or its edges as rows (default: from the extension of --output, else mermaid)",
  )
    .argument("<subject>", SUBJECT)
    .addOption(
      new Option("--level <level>", "what the arrows join (default: what the subject names)").choices(GRAPH_LEVELS),
    )
    .addOption(new Option("--direction <direction>", "which way to look").choices(GRAPH_DIRECTIONS).default("both"))
    .option(...DEPTH)
    .option(...COLUMN)
    .option(...GRAPH_AT)
    .option(...DIRECT_ONLY)
    .option("-o, --output <file>", "where to write the picture (default: standard output)")
    .action(async (subject: string, flags: GraphFlags) => {
      const output = flags.output === "-" ? undefined : flags.output;
      const format = flags.format ?? formatOf(output);
      if (isPicture(format)) {
        const { text, caveats, left_out } = await registryOf(flags).graph(subject, { ...flags, format, output });
        if (output === undefined) process.stdout.write(text);
        for (const caveat of left_out === null ? caveats : [left_out, ...caveats]) log(`Note: ${caveat}`);
        return;
      }
      if (output !== undefined)
        throw new DeltaLineageError("usage", `--output is for pictures, not ${format}.`, "Redirect the rows with >.");
      const { rows, caveats } = await registryOf(flags).graph(subject, { ...flags, format: undefined, output });
      print(format, { rows, caveats, columns: HOP_KEYS, lines: () => edgeLines(rows) });
    });
}

function isPicture(format: string): format is PictureFormat {
  return GRAPH_FORMATS.some((picture) => picture === format);
}

function formatOf(output: string | undefined): PictureFormat {
  const format = output === undefined ? "mermaid" : BY_EXTENSION[extname(output).toLowerCase()];
  if (format) return format;
  const fix = "End it in .svg, .mmd or .dot, or give --format. For a PNG, pipe --format dot to `dot -Tpng`.";
  throw new DeltaLineageError("usage", `The name ${output} does not tell the format.`, fix);
}

function edgeLines(hops: readonly Hop[]): string[] {
  if (hops.length === 0) return ["No edge is known."];
  const end = (table: string, version: number | null, column: string | null): string =>
    `${table}${version === null ? "" : `@v${version}`}${column === null ? "" : `.${column}`}`;
  return tableLines(hops, [
    { title: "Source", cell: (hop) => end(hop.source_table, hop.source_version, hop.source_column) },
    { title: "Target", cell: (hop) => end(hop.target_table, hop.target_version, hop.target_column) },
    { title: "Evidence", cell: (hop) => hop.evidence },
    { title: "Certainty", cell: (hop) => hop.certainty },
  ]);
}
