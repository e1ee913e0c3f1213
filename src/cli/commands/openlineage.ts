import type { Command } from "commander";
import { DeltaLineageError } from "../../core/errors.js";
import type { JsonObject } from "../../core/json.js";
import { counted, grouped } from "../../core/words.js";
import type { OpenLineageExportOptions } from "../../export/types.js";
import { type CommonOptions, defineCommand, EXIT, exitCodes, registryOf } from "../command.js";
import { log, print } from "../output/print.js";
import { inert } from "../output/text.js";
import { stopOnSignals } from "../signals.js";
import { TIME, wholeNumber } from "../values.js";

interface ExportFlags extends CommonOptions, Pick<OpenLineageExportOptions, "url" | "since" | "namespace" | "retries"> {
  readonly cursor?: string | true;
}

export function addOpenLineageExport(exports: Command): void {
  defineCommand(
    exports,
    "openlineage",
    "write a run event for each commit that changed data, as JSON lines or to a server",
    "export openlineage --since 7d > events.jsonl",
    "export openlineage --url http://marquez:5000 --cursor marquez",
  )
    .option("--url <url>", "post to this server or endpoint, with $OPENLINEAGE_API_KEY as the token")
    .option("--since <time>", `only from this time on: ${TIME}`)
    .option("--cursor [name]", "only commits that this cursor has not delivered yet; it is kept in the registry")
    .option("--namespace <name>", "the jobs' namespace (default: $OPENLINEAGE_NAMESPACE, else delta-lineage)")
    .option("--retries <n>", "how many times to retry a post that failed (default: 5)", wholeNumber)
    .addHelpText(...exitCodes({ partial: "the server refused some event" }))
    .action(exportEvents);
}

async function exportEvents(flags: ExportFlags): Promise<void> {
  const { url, since, namespace, retries, format } = flags;
  if (url === undefined && format === "csv")
    throw new DeltaLineageError("usage", "Events cannot be written as CSV.", "Leave --format out for JSON lines.");
  const stop = stopOnSignals();
  const summary = await registryOf(flags).exportOpenLineage({
    ...(url === undefined ? { onEvent: writeLine } : { url, retries }),
    since,
    namespace,
    cursor: flags.cursor === true ? "default" : flags.cursor,
    signal: stop.signal,
  });
  const { delivered, refused, remaining } = summary;
  const text = [
    `${url === undefined ? "Wrote" : "Posted"} ${counted(delivered, "event")}.`,
    ...(refused > 0 ? [`The server refused ${grouped(refused)} more.`] : []),
    ...(remaining > 0 ? [`Stopped with ${grouped(remaining)} to go.`] : []),
  ].join(" ");
  if (url === undefined) log(text);
  else print(format, { rows: [summary], lines: () => [text] });
  process.exitCode = remaining > 0 ? stop.exitCode() : refused > 0 ? EXIT.partial : 0;
}

/** Waits for the write, so that the cursor never runs ahead of it. */
function writeLine(event: JsonObject): Promise<void> {
  return new Promise((resolve, reject) => {
    process.stdout.write(`${inert(JSON.stringify(event))}\n`, (error) => (error ? reject(error) : resolve()));
  });
}
