import {
  actorText,
  type ChangeEventRow,
  type ChangeMessageRow,
  type ChangeRequest,
  type ChangeRequestRow,
  describeChange,
  nextStep,
  REFERS_WORDS,
  type RemainingReader,
  type UnapprovedChange,
} from "../../changes/types.js";
import type { Answer } from "../../core/answers.js";
import { typeText } from "../../core/object-types.js";
import { counted } from "../../core/words.js";
import { userText } from "../../questions/audit/words.js";
import { impactLines } from "../commands/impact.js";
import { cardLines, paragraph, tableLines, type TextColumn } from "./layout.js";
import { type Format, log, print } from "./print.js";
import { inert, shortTime } from "./text.js";

const REQUEST_KEYS = [
  "id",
  "state",
  "table_id",
  "table_name",
  "change",
  "column_name",
  "new_name",
  "data_type",
  "description",
  "requested_by",
  "requested_at",
  "level",
  "affected",
  "approved_by",
  "approved_at",
  "version",
  "updated_at",
  "reason",
];
const UNAPPROVED_KEYS = [
  "table_id",
  "table_name",
  "version",
  "committed_at",
  "user_name",
  "user_source",
  "job_id",
  "change",
  "column_name",
  "detail",
  "level",
  "affected",
  "owners",
];
const MESSAGE_KEYS = ["request_id", "event", "webhook", "owners", "queued_at", "attempts", "delivered_at", "error"];

const EVENT_COLUMNS: readonly TextColumn<ChangeEventRow>[] = [
  { title: "When (UTC)", cell: (row) => shortTime(row.occurred_at) },
  { title: "Step", cell: (row) => row.event },
  { title: "Who", cell: actorText },
  { title: "Why", cell: (row) => row.reason ?? "" },
];
const READER_COLUMNS: readonly TextColumn<RemainingReader>[] = [
  { title: "Type", cell: (row) => typeText(row.type, row.table_id) },
  { title: "Name", cell: (row) => row.name },
  { title: "Finding", cell: (row) => `${REFERS_WORDS[row.refers]} (${row.evidence}, ${row.certainty})` },
  { title: "Job", cell: (row) => row.job_id ?? "" },
  { title: "Owner", cell: (row) => row.owner ?? "unknown" },
];
const MESSAGE_COLUMNS: readonly TextColumn<ChangeMessageRow>[] = [
  { title: "Step", cell: (row) => row.event },
  { title: "Webhook", cell: (row) => row.webhook },
  { title: "For", cell: (row) => row.owners.join(", ") || "no known owner" },
  { title: "Tries", cell: (row) => String(row.attempts), align: "right" },
  {
    title: "Delivered (UTC)",
    cell: (row) => (row.delivered_at ? shortTime(row.delivered_at) : `not yet${row.error ? `: ${row.error}` : ""}`),
  },
];

const headline = (request: ChangeRequestRow): string[] =>
  paragraph(`${request.id} (${request.state}): ${describeChange(request)}`);
const impactText = ({ level, affected }: Pick<ChangeRequestRow, "level" | "affected">): string =>
  level === null ? "not analyzed" : affected === 0 ? "none known" : `${level} (${affected})`;
const sections = (...parts: readonly (readonly string[])[]): string[] =>
  parts.filter((lines) => lines.length > 0).flatMap((lines, at) => (at > 0 ? ["", ...lines] : lines));
const titled = <Row>(title: string, rows: readonly Row[], columns: readonly TextColumn<Row>[]): string[] =>
  rows.length > 0 ? [title, ...tableLines(rows, columns)] : [];
const tableOr = <Row>(none: string, rows: readonly Row[], columns: readonly TextColumn<Row>[]): string[] =>
  rows.length > 0 ? tableLines(rows, columns) : [none];

function printOne(format: Format, request: ChangeRequest, withReport: boolean, ...parts: string[][]): void {
  const { caveats, ...row } = request;
  const reported = withReport ? (request.report?.caveats ?? []) : [];
  const notes = [...caveats, ...reported.filter((note) => !caveats.some((own) => own.includes(note)))];
  const next = request.state === "completed" ? [] : paragraph(nextStep(request));
  print(format, {
    rows: [row],
    columns: [...REQUEST_KEYS, "ddl"],
    caveats: notes,
    lines: () => sections(headline(request), ...parts, next),
  });
}

function readerLines({ remaining_readers: readers }: ChangeRequest): string[] {
  if (readers === null) return [];
  return readers.length === 0
    ? ["No reader is known to refer to what was removed."]
    : titled(`${counted(readers.length, "reader")} left to mend`, readers, READER_COLUMNS);
}

export function printStep(format: Format, request: ChangeRequest): void {
  const { state, report, ddl } = request;
  const shown = state === "analyzed" ? report : null;
  printOne(
    format,
    request,
    shown !== null,
    shown ? impactLines(shown) : [],
    ddl !== null && state !== "rejected" && request.obstacle === null ? [inert(ddl)] : [],
  );
}

/** Where the change is left to a person, stdout has the DDL and nothing else, so that it can be piped. */
export function printExecution(format: Format, request: ChangeRequest): void {
  const { id, state, ddl, reason } = request;
  if (state === "approved" && format === "table")
    print(format, { rows: [], columns: [], lines: () => [inert(ddl ?? "")] });
  else
    printOne(
      format,
      request,
      false,
      state === "completed" ? paragraph(reason ?? "") : outputLines(request),
      readerLines(request),
    );
  if (state === "approved")
    log(`No executor is configured, so nothing was run. Run this yourself, and the next crawl completes ${id}.`);
  if (state === "failed") log(`${id} failed. ${reason}`, "error");
}

function outputLines({ events, state }: ChangeRequest): string[] {
  const output = events.findLast((event) => event.output !== null)?.output;
  return output && state !== "completed" ? ["The executor wrote:", ...cardLines([["", output]])] : [];
}

export function printRequest(format: Format, request: ChangeRequest): void {
  const { description, requested_by, approved_by, ddl, version, report } = request;
  const facts: [string, string | null][] = [
    ["Why", description],
    ["Asked by", requested_by],
    ["Approved by", approved_by],
    ["DDL", request.obstacle === null ? ddl : null],
    ["Made in", version === null ? null : `${request.table_name} v${version}`],
  ];
  printOne(
    format,
    request,
    true,
    cardLines(facts.flatMap(([label, value]) => (value === null ? [] : [[label, value] as const]))),
    report ? impactLines(report) : [],
    readerLines(request),
    titled("History", request.events, EVENT_COLUMNS),
    outputLines(request),
    titled("Messages", request.messages, MESSAGE_COLUMNS),
  );
}

export function printRequests(format: Format, answer: Answer<ChangeRequestRow>, isFiltered: boolean): void {
  const columns: TextColumn<ChangeRequestRow>[] = [
    { title: "Request", cell: (row) => row.id },
    { title: "State", cell: (row) => (row.version === null ? row.state : `${row.state} in v${row.version}`) },
    { title: "Change", cell: describeChange },
    { title: "Impact", cell: impactText },
    { title: "Asked by", cell: (row) => row.requested_by },
    { title: "Updated (UTC)", cell: (row) => shortTime(row.updated_at), optional: true },
  ];
  const none = isFiltered
    ? "No change request matches."
    : "No change requests. `delta-lineage change create` makes one.";
  print(format, { ...answer, columns: REQUEST_KEYS, lines: () => tableOr(none, answer.rows, columns) });
}

export function printUnapproved(format: Format, answer: Answer<UnapprovedChange>): void {
  const columns: TextColumn<UnapprovedChange>[] = [
    { title: "When (UTC)", cell: (row) => (row.committed_at === null ? "unknown" : shortTime(row.committed_at)) },
    { title: "Table", cell: (row) => (row.version === null ? row.table_name : `${row.table_name} v${row.version}`) },
    { title: "Change", cell: (row) => row.detail },
    { title: "Who", cell: (row) => (userText(row) ?? "unknown") + (row.job_id === null ? "" : ` (job ${row.job_id})`) },
    { title: "Impact", cell: impactText },
    { title: "Owners", cell: (row) => row.owners.join(", "), optional: true },
  ];
  const none = "The logs show no breaking change without an approved request.";
  print(format, { ...answer, columns: UNAPPROVED_KEYS, lines: () => tableOr(none, answer.rows, columns) });
}

export function printMessages(format: Format, answer: Answer<ChangeMessageRow>): void {
  const columns = [{ title: "Request", cell: (row: ChangeMessageRow) => row.request_id }, ...MESSAGE_COLUMNS];
  const none = "No message was waiting.";
  print(format, { ...answer, columns: MESSAGE_KEYS, lines: () => tableOr(none, answer.rows, columns) });
}
