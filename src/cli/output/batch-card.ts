import type { Int64 } from "../../core/json.js";
import { grouped } from "../../core/words.js";
import { userText } from "../../questions/audit/words.js";
import type { ApiCallRow, Batch, BatchVersion, EventRow, LoadRow } from "../../questions/batch/types.js";
import { paragraph, type TextColumn, tableLines } from "./layout.js";
import { shortTime } from "./text.js";

export const BATCH_KEYS = (
  "batch_id record time job_id domain entity table_name status ended_at rows_in rows_out from_version to_version event " +
  "severity endpoint method http_status retries duration_ms version operation user_name user_source rows_added message origin"
).split(" ");

/** All four lists as one, for CSV. */
export function batchRows({ batch_id, loads, events, api_calls, versions }: Batch): object[] {
  return [
    ...loads.map((row) => ({ ...row, record: "load", time: row.started_at })),
    ...events.map((row) => ({ ...row, record: "event", time: row.occurred_at })),
    ...api_calls.map((row) => ({ ...row, record: "api_call", time: row.called_at })),
    ...versions.map((row) => ({ ...row, batch_id, record: "version", time: row.committed_at })),
  ];
}

/** A column shows where some row has a value for it. `absent` stands in for the others'. */
interface Column<Row> extends Omit<TextColumn<Row>, "cell"> {
  readonly value: (row: Row) => string | null;
  readonly always?: boolean;
  readonly absent?: string;
}

const time = (iso: string | null): string | null => iso && shortTime(iso);
const count = (value: Int64 | null): string | null => (value === null ? null : grouped(value));
const MESSAGE = { title: "Message", value: (row: { message: string | null }) => row.message, absent: "" };

const LOADS: Column<LoadRow>[] = [
  { title: "Domain", value: (row) => row.domain, optional: true },
  { title: "Entity", value: (row) => row.entity },
  { title: "Table", value: (row) => row.table_name, always: true },
  { title: "Status", value: (row) => row.status, always: true },
  { title: "Start (UTC)", value: (row) => time(row.started_at), always: true },
  { title: "End (UTC)", value: (row) => time(row.ended_at), always: true },
  { title: "Rows in", value: (row) => count(row.rows_in), align: "right" },
  { title: "Rows out", value: (row) => count(row.rows_out), align: "right", always: true },
  { title: "Job", value: (row) => row.job_id, optional: true },
  { title: "From", value: (row) => row.origin, optional: true },
  MESSAGE,
];
const EVENTS: Column<EventRow>[] = [
  { title: "Time (UTC)", value: (row) => time(row.occurred_at), always: true },
  { title: "Event", value: (row) => row.event, always: true },
  { title: "Severity", value: (row) => row.severity },
  { title: "Table", value: (row) => row.table_name, absent: "", optional: true },
  MESSAGE,
];
const CALLS: Column<ApiCallRow>[] = [
  { title: "Time (UTC)", value: (row) => time(row.called_at), always: true },
  { title: "Method", value: (row) => row.method, optional: true },
  { title: "Endpoint", value: (row) => row.endpoint, always: true },
  { title: "Status", value: (row) => count(row.http_status), always: true },
  { title: "Retries", value: (row) => count(row.retries), align: "right" },
  {
    title: "Took",
    value: (row) => (row.duration_ms === null ? null : `${grouped(Math.round(row.duration_ms))} ms`),
    align: "right",
  },
  MESSAGE,
];
const VERSIONS: Column<BatchVersion>[] = [
  { title: "Table", value: (row) => row.table_name },
  { title: "Version", value: (row) => `v${row.version}`, align: "right" },
  { title: "Time (UTC)", value: (row) => time(row.committed_at) },
  { title: "Operation", value: (row) => row.operation, always: true },
  { title: "User", value: userText, always: true },
  { title: "Rows added", value: (row) => count(row.rows_added), align: "right", always: true },
];

export function batchLines(batch: Batch): string[] {
  return [
    ...paragraph(`Batch ${batch.batch_id}`),
    ...section("Loads", batch.loads, LOADS),
    ...section("Events", batch.events, EVENTS),
    ...section("API calls", batch.api_calls, CALLS),
    ...section("Versions written", batch.versions, VERSIONS),
  ];
}

function section<Row>(title: string, rows: readonly Row[], columns: readonly Column<Row>[]): string[] {
  if (rows.length === 0) return ["", `${title}: unknown`];
  const shown = columns
    .filter(({ always, value }) => always || rows.some((row) => value(row) !== null))
    .map((column) => ({ ...column, cell: (row: Row) => column.value(row) ?? column.absent ?? "unknown" }));
  return ["", title, ...tableLines(rows, shown)];
}
