/** What platforms call the columns of their ETL records, and which kind of record those make. */
import { BadRecord, foldKey, type InputRecord } from "../../io/records.js";
import { type BatchRecord, isKnownWord } from "./read.js";

export type Kind = BatchRecord["record"];

const words = (text: string): string[] => text.split(/\s+/);

/** The best first. */
export const NAMES = {
  batch: words("batch_id batch etl_batch_id run_id load_id"),
  job: words("job_id etl_job_id job job_name pipeline"),
  domain: words("domain domain_name data_domain source_system"),
  entity: words("entity entity_name"),
  table: words("table table_name target_table target"),
  message: words("message event_message error_message error details detail description"),
  start: words(`started_at start start_time start_ts start_timestamp started start_date load_start load_start_time`),
  end: words(`ended_at end end_time end_ts end_timestamp ended end_date load_end load_end_time finished_at
    completed_at`),
  status: words("status load_status state"),
  rowsIn: words(`rows_in rows_read records_in records_read rows_extracted records_extracted source_rows
    source_row_count source_count input_rows`),
  rowsOut: words(`rows_out rows_written rows_loaded records_out records_written records_loaded target_rows
    target_row_count target_count output_rows row_count record_count rows rows_processed
    records_processed`),
  event: words("event event_type event_name action"),
  severity: words("severity level log_level"),
  time: words(`occurred_at called_at event_time event_timestamp event_ts call_time call_timestamp request_time
    request_timestamp requested_at timestamp time ts at updated_at logged_at created_at`),
  endpoint: words("endpoint api_endpoint url request_url uri"),
  method: words("method http_method"),
  httpStatus: words("http_status http_status_code status_code response_status response_code http_code"),
  retries: words("retries retry_count num_retries"),
  duration: words("duration_ms response_time_ms latency_ms elapsed_ms time_ms"),
  kind: words("record_type record kind type"),
};

/** The keys under which JSON nests records. Null leaves the kind to their columns. */
export const LISTS: readonly (readonly [Kind | null, readonly string[]])[] = [
  ["load", ["loads", "load", "load_history", "entities"]],
  ["event", ["events", "audit_log", "audit"]],
  ["call", ["api_calls", "api_call", "calls", "api_call_log"]],
  [null, ["batches", "runs", "records", "data", "items", "results"]],
];

/** The columns that tell a kind, from the most telling. A load may have an action, and an event a status. */
const SIGNS: readonly (readonly [Kind, readonly string[]])[] = [
  ["call", [...NAMES.endpoint, ...NAMES.httpStatus]],
  ["event", NAMES.event.filter((name) => name !== "action")],
  ["load", [...NAMES.start, ...NAMES.end, ...NAMES.rowsIn, ...NAMES.rowsOut]],
  ["event", ["action", ...NAMES.severity]],
  ["load", NAMES.status],
];

export function namedKind(text: string): Kind | undefined {
  const key = foldKey(text);
  return LISTS.find(([, keys]) => keys.some((name) => [key, `${key}s`].includes(foldKey(name))))?.[0] ?? undefined;
}

export function signOf(record: InputRecord): Kind | undefined {
  return SIGNS.find(([, names]) => record.get(...names) !== null)?.[0];
}

export function kindOf(record: InputRecord): Kind {
  const stated = record.anyText(...NAMES.kind);
  const kind =
    (stated === null ? undefined : namedKind(stated)) ??
    signOf(record) ??
    SIGNS.find(([, names]) => record.has(...names))?.[0] ??
    (stated !== null && isKnownWord(stated) ? "event" : undefined);
  if (kind) return kind;
  throw new BadRecord("This is no load, event or API call. Give it a status, an event or an endpoint.");
}
