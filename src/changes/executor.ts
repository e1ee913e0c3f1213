/** Runs the configured program, with no shell. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { accessSync, constants, statSync } from "node:fs";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import { DeltaLineageError, messageOf } from "../core/errors.js";

export interface Execution {
  /** Follows "The executor". */
  readonly ending: string;
  readonly output: string | null;
}

const KEPT = 4000;
const LONGEST_LINE = 2000;
const GRACE_MS = 5000;

/** Said before the request is marked as executing, so that a typing error costs no approval. */
export function requireProgram(program: string): void {
  const folders = /[/\\]/.test(program) ? [""] : (process.env["PATH"] ?? "").split(delimiter);
  const endings = process.platform === "win32" ? ["", ".exe"] : [""];
  if (folders.some((folder) => endings.some((ending) => isProgram(join(folder, program + ending))))) return;
  const fix = /\s/.test(program)
    ? "No shell is used, so write changes.executor as a list: [spark-sql, -S]."
    : "Check changes.executor, and PATH.";
  throw new DeltaLineageError("not-found", `The executor "${program}" is no program that can be run.`, fix);
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

export async function runExecutor(
  [program = "", ...args]: readonly string[],
  ddl: string,
  seconds: number,
  signal?: AbortSignal,
): Promise<Execution> {
  if (signal?.aborted) return { ending: "was not started, since the command was stopped", output: null };
  const [out, err] = [new Tail(), new Tail()];
  const timers: NodeJS.Timeout[] = [];
  let stopped: string | undefined;
  let onAbort = (): void => {};
  try {
    const child = spawn(program, args);
    const stop = (why: string): void => {
      stopped ??= why;
      child.kill();
      timers.push(setTimeout(() => child.kill("SIGKILL"), GRACE_MS));
    };
    onAbort = () => stop("was stopped on request");
    signal?.addEventListener("abort", onAbort);
    timers.push(setTimeout(() => stop(`was stopped after ${seconds} s`), seconds * 1000));
    child.stdout.setEncoding("utf8").on("data", (text: string) => out.add(text));
    child.stderr.setEncoding("utf8").on("data", (text: string) => err.add(text));
    child.stdin.on("error", () => {}).end(`${ddl}\n`);
    const closed = new Promise((resolve) => child.on("close", resolve));
    const [code, killedBy] = (await once(child, "exit")) as [number | null, string | null];
    // Something that it started may keep its pipes open.
    await Promise.race([closed, sleep(1000, null, { ref: false })]);
    for (const pipe of [child.stdout, child.stderr]) pipe.destroy();
    const ending = stopped ?? (code === null ? `was killed by ${killedBy}` : `exited with code ${code}`);
    return { ending, output: [out.text(), err.text()].filter(Boolean).join("\n") || null };
  } catch (error) {
    return { ending: "could not be started", output: messageOf(error) };
  } finally {
    for (const timer of timers) clearTimeout(timer);
    signal?.removeEventListener("abort", onAbort);
  }
}

/** The end of a stream, less the stack frames and routine log lines that would push an engine's message out of it. */
class Tail {
  private kept = "";
  private line = "";

  add(text: string): void {
    const lines = (this.line + text).split(/\r?\n|\r/);
    this.line = (lines.pop() ?? "").slice(0, LONGEST_LINE);
    const telling = lines.filter(
      (line) => !/^\s*$|^\s+(?:at \S|\.\.\. \d+ more)|^[\d/:., -]+ (?:INFO|DEBUG) /.test(line),
    );
    this.kept = (this.kept + telling.map((line) => `${line.slice(0, LONGEST_LINE)}\n`).join("")).slice(-KEPT);
  }

  text(): string {
    return stripVTControlCharacters(this.kept + this.line)
      .trim()
      .toWellFormed();
  }
}

/** The line of an executor's output that most likely says what went wrong. */
export function gistOf(output: string): string {
  const lines = output.split("\n");
  const telling = lines.findLast((line) => /error|exception|denied|^\[[A-Z_.]+\]/i.test(line) && !/\bWARN/.test(line));
  return (telling ?? lines.at(-1) ?? "").trim().slice(0, 500).toWellFormed();
}
