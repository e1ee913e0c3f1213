/** Runs every check. */
import { setMaxListeners } from "node:events";
import { rmSync } from "node:fs";
import type { RegistryAddress } from "../../core/access.js";
import { DeltaLineageError, hasCode } from "../../core/errors.js";
import { counted } from "../../core/words.js";
import type { Database } from "../../duckdb/database.js";
import { scratchFolder } from "../../duckdb/scratch-folder.js";
import type { SealCheck, SealFinding } from "../../export/seal/types.js";
import { totalsText } from "../../export/seal/words.js";
import { loadRedaction, redactorOf } from "../../redaction/redactor.js";
import type { Reader } from "../../registry/snapshots/reader.js";
import { openLakeStorage } from "../../storage/lake-storage.js";
import { KnownTables } from "../crawl/known-tables.js";
import { checkDigests } from "./check-digests.js";
import { checkLake } from "./check-lake.js";
import { checkRaw, storedVersions } from "./check-raw.js";
import { explain, firstLine, learnNames, withCheckedCopy } from "./checked-copy.js";
import { CONCURRENCY, type Lake, readLake } from "./read-lake.js";
import { Report } from "./report.js";
import type { Verification, VerifyOptions } from "./types.js";

export type FindId = (reader: Reader, name: string) => Promise<number>;

interface Job {
  readonly options: VerifyOptions;
  readonly findId: FindId;
  readonly folder: string;
  readonly report: Report;
}

export async function verify(
  address: RegistryAddress,
  options: VerifyOptions,
  findId: FindId,
  checkSeal: ((reader: Reader) => Promise<SealCheck>) | null,
): Promise<Verification> {
  if (options.offline && [options.tables ?? []].flat().length > 0)
    throw new DeltaLineageError(
      "usage",
      "Table names narrow the comparison with the lake, which --offline leaves out.",
      "Give one or the other.",
    );
  const report = new Report();
  const folder = scratchFolder();
  try {
    await withCheckedCopy(address, folder, report, async (database, rederive) => {
      if (checkSeal) reportSeal(await checkSeal(database), report);
      await checkRows(database, rederive, { options, findId, folder, report });
    });
  } catch (error) {
    options.signal?.throwIfAborted();
    if (hasCode(error, "registry-damaged")) report.add("file", "damaged", `${error.message} ${error.hint}`);
    else if (error instanceof DeltaLineageError || !report.differs()) throw explain(error, folder);
    else
      report.add(
        "raw",
        "failed",
        `The checks ended early, because one of the differences broke a query: ${firstLine(error)}.`,
      );
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
  return report.finish();
}

async function checkRows(
  database: Database,
  rederive: () => Promise<void>,
  { options, findId, folder, report }: Job,
): Promise<void> {
  const stopped = new AbortController();
  const signal = AbortSignal.any([stopped.signal, ...(options.signal ? [options.signal] : [])]);
  setMaxListeners(0, signal);
  await learnNames(database, report);
  const known = (await KnownTables.load(database)).all();
  const stored = await storedVersions(database);
  const redaction = options.offline ? null : await loadRedaction(database, undefined);
  const storage = openLakeStorage({ concurrency: CONCURRENCY, access: options.access, signal });
  const lake: Lake = { storage, redaction, redactor: redactorOf(redaction), folder, signal };

  const deriving = (async () => {
    await checkRaw(database, known, stored, report);
    await rederive();
  })();
  // The lake is read meanwhile, unless names must first be looked up in rows that can be trusted.
  const reading = (async () => {
    if (options.offline) return null;
    const names = [options.tables ?? []].flat();
    const ids = new Set<number>();
    if (names.length > 0) await deriving;
    for (const name of names) ids.add(await findId(database, name));
    const tables = known.filter(({ id }) => names.length === 0 || ids.has(id));
    const active = tables.filter(({ status }) => status === "active");
    return { tables, read: await readLake(database, lake, active, stored) };
  })();
  try {
    const [, chosen] = await Promise.all([deriving, reading]);
    const left = chosen ? await checkLake(database, lake, chosen.tables, stored, chosen.read, report) : stored;
    const skipped = known.length - (chosen?.tables.length ?? 0);
    if (skipped > 0)
      report.add("lake", "unchecked", `The logs of ${counted(skipped, "table")} were left out, as asked.`);
    signal.throwIfAborted();
    const digests = await checkDigests(database, left, report);
    report.pass("raw", `The raw rows agree with each other.${digests}`);
  } finally {
    stopped.abort();
    await Promise.allSettled([deriving, reading]);
    storage.close();
  }
}

function reportSeal(check: SealCheck, report: Report): void {
  const add = (status: "differs" | "unchecked", finding: SealFinding): void => {
    report.names.set(finding.table_id, finding.table_name);
    report.add("seal", status, finding.message, finding);
  };
  for (const finding of check.differences) add("differs", finding);
  for (const finding of check.unchecked) add("unchecked", finding);
  report.pass(
    "seal",
    `The registry holds the ${totalsText(check)} that were sealed at ${check.sealed_at.slice(0, 19).replace("T", " ")} UTC. The seal is ${check.sha256}.`,
  );
}
