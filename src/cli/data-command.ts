/** What the commands that read data files share. */
import { InvalidArgumentError, Option } from "commander";
import { counted, grouped, shortBytes } from "../core/words.js";
import { type DataOptions, type DataProgress, DEFAULT_MAX_BYTES } from "../data/types.js";
import { type CommonOptions, configurationOf } from "./command.js";
import { log, logsJson } from "./output/print.js";
import { stopOnSignals } from "./signals.js";

export interface DataFlags extends CommonOptions {
  readonly maxBytes?: number;
}

export function maxBytesOption(): Option {
  const description = `refuse to read more data than this, such as 500MB (default: ${DEFAULT_MAX_BYTES / 1e9}GB)`;
  return new Option("--max-bytes <size>", description).argParser(bytes);
}

function bytes(text: string): number {
  const [, number, prefix = "", binary] = /^(\d+(?:\.\d+)?) ?(?:([kmgt])(i)?)?b?$/i.exec(text.trim()) ?? [];
  if (number === undefined) throw new InvalidArgumentError("Give a size, such as 500MB or 20GB.");
  return Math.round(Number(number) * (binary ? 1024 : 1000) ** " kmgt".indexOf(prefix.toLowerCase() || " "));
}

/** A signal ends the work in an orderly way, so that its copies of data are removed. */
export async function withDataOptions(flags: DataFlags, work: (options: DataOptions) => Promise<void>): Promise<void> {
  const { access } = await configurationOf(flags);
  const stop = stopOnSignals();
  try {
    await work({ maxBytes: flags.maxBytes, access, signal: stop.signal, onProgress: progressReport() });
  } catch (error) {
    if (!stop.signal.aborted) throw error;
    process.exitCode = stop.exitCode();
  }
}

const QUIET_MILLISECONDS = 10_000;

/** One line that changes on a terminal. Elsewhere, a line now and then once the reading takes long. */
function progressReport(): (progress: DataProgress) => void {
  let toldAt = Date.now();
  return ({ files, totalFiles, bytes, totalBytes }) => {
    const text = `Read ${grouped(files)} of ${counted(totalFiles, "file")}: ${shortBytes(bytes)} of ${shortBytes(totalBytes)}`;
    if (process.stderr.isTTY && !logsJson()) process.stderr.write(`\r\u001b[K${files < totalFiles ? text : ""}`);
    else if (Date.now() - toldAt > QUIET_MILLISECONDS) {
      toldAt = Date.now();
      log(`${text}.`, undefined, { event: "progress", files, bytes });
    }
  };
}
