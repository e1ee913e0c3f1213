/**
 * Executes a request. `started` is published before the executor gets the DDL, and a request that has it is only ever
 * settled from the log. So a crash can cost a run, but never cause a second.
 */
import type { RegistryAddress } from "../core/access.js";
import { DeltaLineageError, hasCode } from "../core/errors.js";
import { systemUser } from "../decisions/system-user.js";
import { refreshTable } from "../ingest/crawl/crawl.js";
import { readForCrawl } from "../ingest/crawl/crawl-state.js";
import { takeLock } from "../registry/locks/lock.js";
import { queueOf } from "../registry/publish/home.js";
import { explainFileError } from "../registry/registry-file.js";
import { ddlOf } from "./ddl.js";
import { gistOf, requireProgram, runExecutor } from "./executor.js";
import { requirePossible } from "./obstacles.js";
import { requireTurn } from "./order.js";
import { findRequest, lastEvent, type StoredRequest } from "./requests.js";
import { sendBackIfGrown, type Turn } from "./review.js";
import { settle } from "./settle.js";
import { checkedText, personOf, recordStep, refusal } from "./steps.js";
import type { ChangeRequest, ChangeSettings, ExecuteOptions } from "./types.js";
import { finish, takeTurn } from "./workflow.js";

const DEFAULT_TIMEOUT = 30 * 60;

const UNREAD = `
  SELECT message FROM problems WHERE severity = 'error' AND (table_id = $id OR location = $location)
    AND coalesce(version > $known, true) ORDER BY version LIMIT 1`;

export async function execute(
  address: RegistryAddress,
  settings: ChangeSettings,
  text: string,
  options: ExecuteOptions,
): Promise<ChangeRequest> {
  personOf(options, systemUser());
  checkedText(options.reason, "reason");
  const { id } = await readForCrawl(address, (reader) => findRequest(reader, text));
  const lock = await takeLock(queueOf(address, id), {
    wait: 0,
    busy: (holder) =>
      new DeltaLineageError(
        "registry-busy",
        `${id} is being executed now, by ${holder}.`,
        `Wait, and see \`delta-lineage change show ${id}\`.`,
      ),
  }).catch((error: unknown) => {
    throw explainFileError(error, address.file);
  });
  try {
    await carryOut(address, settings, id, options);
  } finally {
    lock.release();
  }
  return finish(address, settings, id, options);
}

async function carryOut(
  address: RegistryAddress,
  settings: ChangeSettings,
  id: string,
  options: ExecuteOptions,
): Promise<void> {
  const turn = <Result>(work: (turn: Turn) => Promise<Result>): Promise<Result> =>
    takeTurn(address, settings, id, options, work);
  const executor = settings.executor?.length ? settings.executor : null;
  const request = await readForCrawl(address, async (reader) => {
    const found = await findRequest(reader, id);
    await requireTurn(reader, found, "executed", options);
    return found;
  });
  if (request.state === "approved") {
    if (executor) requireProgram(executor[0] ?? "");
    const unread = await lookAtLog(address, request, options);
    if (unread !== null && executor)
      throw refusal(
        `${id} was not executed, since the result could not be checked. ${unread}`,
        "Execute it again when the table can be read.",
      );
    if (unread !== null) address.onNotice?.(`The log was not checked. ${unread}`, "warning");
    if (options.signal?.aborted)
      throw refusal(`${id} was not executed, since the command was stopped.`, "Execute it again.");
    const ddl = await turn((each) => handOut(each, executor !== null, unread === null));
    if (ddl instanceof DeltaLineageError) throw ddl;
    if (ddl === null || !executor) return;
    address.onNotice?.(`Handing ${executor[0]} this: ${ddl}`);
    const { ending, output } = await runExecutor(
      executor,
      ddl,
      settings.executorTimeout ?? DEFAULT_TIMEOUT,
      options.signal,
    );
    await turn(({ draft, request: now, by }) =>
      recordStep(draft, now, by, { event: "ended", state: now.state, reason: `The executor ${ending}.`, output }),
    );
  }
  const unread = await lookAtLog(address, request, options);
  if (!(await turn((each) => conclude(each, unread === null)))) {
    throw new DeltaLineageError(
      "storage-failed",
      `Whether ${id} was carried out is unknown. ${unread}`,
      `When the table can be read, \`delta-lineage change execute ${id}\` settles it, and runs nothing.`,
    );
  }
}

/** Crawls the table. Null where that worked, or else why its newest commits may be missing. */
async function lookAtLog(
  address: RegistryAddress,
  request: StoredRequest,
  { access }: ExecuteOptions,
): Promise<string | null> {
  const { table_id: id, location, latest_version } = request;
  try {
    await refreshTable(address, location, { access, onNotice: address.onNotice }, request.change === "drop-table");
  } catch (error) {
    if (!hasCode(error, "not-found", "access-denied", "bad-credentials", "storage-failed")) throw error;
    return `${error.message} ${error.hint}`;
  }
  const [problem] = await readForCrawl(address, (reader) =>
    reader.rows<{ message: string }>(UNREAD, { id, location, known: latest_version ?? -1 }),
  );
  return problem?.message ?? null;
}

/** The DDL, once its step is on record. Null where the log already shows the change. */
async function handOut(turn: Turn, hasExecutor: boolean, isFresh: boolean): Promise<string | DeltaLineageError | null> {
  const { draft, request, by, options, settings } = turn;
  if (
    request.state === "completed" ||
    (await settle(draft, settings, { executing: { id: request.id, by } })).includes(request.id)
  )
    return null;
  await requireTurn(draft, request, "executed", options);
  // Another machine's lock cannot be seen from here, and a merge can bring a run from another registry.
  const earlier = lastEvent(request, "started");
  if (earlier)
    throw refusal(
      `${request.id} was already handed to an executor, at ${earlier.occurred_at}.`,
      "Crawl its table to see whether that worked.",
    );
  await requirePossible(draft, request);
  const outdated = await sendBackIfGrown(turn);
  if (outdated) return outdated;
  const ddl = await ddlOf(draft, request, settings);
  if (ddl.text === null)
    throw refusal(
      `${request.id} has no DDL, because ${ddl.why}.`,
      "Make the change by hand, and the next crawl completes the request.",
    );
  const step = {
    reason: checkedText(options.reason, "reason"),
    ddl: ddl.text,
    ...(!isFresh && { known_version: null }),
  };
  await recordStep(
    draft,
    request,
    by,
    hasExecutor ? { ...step, event: "started", state: "executing" } : { ...step, event: "printed", state: "approved" },
  );
  return ddl.text;
}

/** False where the request is still executing, because a log that could not be read proves no failure. */
async function conclude({ draft, request, by, settings }: Turn, isFresh: boolean): Promise<boolean> {
  if (
    (await settle(draft, settings, { executing: { id: request.id, by } })).includes(request.id) ||
    request.state !== "executing"
  )
    return true;
  if (!isFresh) return false;
  const ended = lastEvent(request, "ended");
  const reason = [
    "The log does not show the change.",
    ended?.reason ??
      "The execution was cut off, or goes on from another machine. If its executor still makes the change within a day, a crawl completes the request.",
    ended?.output && `It said: ${gistOf(ended.output)}`,
  ];
  await recordStep(draft, request, by, { event: "failed", state: "failed", reason: reason.filter(Boolean).join(" ") });
  return true;
}
