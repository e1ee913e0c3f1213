/** One batch's records, as a platform's own tables have them. */
import { groupBy, unique } from "../../core/collections.js";
import type { DocumentReader, RowFact } from "../../core/imported.js";
import type { Int64 } from "../../core/json.js";
import { fold, parseReference } from "../../core/reference.js";

/** Words are the platform's own, and times are milliseconds. What a record leaves empty is absent. */
export interface BatchRecord {
  readonly record: "load" | "event" | "call";
  readonly batch_id: string;
  /** How many like it came before in its file: for a load, those of the same entity. */
  readonly nth?: number;
  readonly job_id?: string;
  readonly domain?: string;
  readonly entity?: string;
  readonly table?: string;
  readonly message?: string;
  /** When an event or a call took place, or a load's record was written. */
  readonly time?: number;
  readonly started_at?: number;
  readonly ended_at?: number;
  readonly status?: string;
  readonly rows_in?: Int64;
  readonly rows_out?: Int64;
  readonly event?: string;
  readonly severity?: string;
  readonly endpoint?: string;
  readonly method?: string;
  readonly http_status?: number;
  readonly retries?: number;
  readonly duration_ms?: number;
}

type Vocabulary = Readonly<Record<string, RegExp>>;

const STATUSES: Vocabulary = {
  completed: /^(?:completed?|success(?:ful)?|succeeded|finished|done|ok|loaded|passed)$/,
  failed: /^(?:fail(?:ed|ure)?|error(?:ed)?|timed? ?out|upstream failed)$/,
  running: /^(?:running|in ?progress|start(?:ed)?|processing|loading|retrying)$/,
  aborted: /^(?:abort(?:ed)?|cancell?ed|killed|stopped|terminated)$/,
  skipped: /^skip(?:ped)?$/,
};
// The last word decides, so that LOAD_STARTED is a start.
const EVENTS: Vocabulary = {
  start: /(?:^| )(?:start(?:ed)?|begin)$/,
  complete: /(?:^| )(?:completed?|success(?:ful)?|succeeded|finish(?:ed)?|done)$/,
  fail: /(?:^| )(?:fail(?:ed|ure)?|error)$/,
  abort: /(?:^| )(?:abort(?:ed)?|cancel(?:l?ed)?|killed)$/,
  alert: /(?:^| )(?:alert|alarm|warn(?:ing)?)$/,
  retry: /(?:^| )(?:retry|retried|retrying)$/,
  running: /(?:^| )(?:running|progress|heartbeat)$/,
};
const SEVERITIES: Vocabulary = {
  info: /^(?:info(?:rmation(?:al)?)?|debug|trace|notice)$/,
  warning: /^warn(?:ing)?$/,
  error: /^(?:err(?:or)?|critical|fatal|severe)$/,
};

function meaningOf(text: string, vocabulary: Vocabulary): string | undefined {
  const words = fold(text.normalize("NFKC").replace(/(?<=[a-z])(?=[A-Z])/g, " "))
    .replace(/[\s_.-]+/g, " ")
    .trim();
  return Object.keys(vocabulary).find((word) => vocabulary[word]?.test(words));
}

export function isKnownWord(text: string): boolean {
  return [STATUSES, EVENTS, SEVERITIES].some((vocabulary) => meaningOf(text, vocabulary) !== undefined);
}

const statusOf = ({ status }: BatchRecord): string | undefined =>
  status && (meaningOf(status, STATUSES) ?? fold(status));

export const readBatches: DocumentReader = (bodies) => {
  const records = groupBy(bodies as unknown as BatchRecord[], ({ record }) => record);
  return [
    ...sameLoads(records.get("load") ?? [])
      .flatMap(attempts)
      .map(loadFact),
    ...(records.get("event") ?? []).map(eventFact),
    ...(records.get("call") ?? []).map((call) => factOf("api_call_log", call, { called_at: call.time })),
  ];
};

function factOf(type: RowFact["type"], { record: _, table, time: __, ...fields }: BatchRecord, more: object): RowFact {
  const target = table ?? fields.entity;
  const row = Object.entries({ ...fields, ...more, by_entity: table === undefined || undefined });
  return {
    type,
    target: target === undefined ? null : parseReference(target),
    row: Object.fromEntries(row.filter(([, value]) => value !== undefined)) as RowFact["row"],
  };
}

function eventFact(record: BatchRecord): RowFact {
  const { event: word, severity, message } = record;
  const event = word && (meaningOf(word, EVENTS) ?? "other");
  return factOf("audit_log", record, {
    event,
    occurred_at: record.time,
    severity: severity && (meaningOf(severity, SEVERITIES) ?? fold(severity)),
    message: event === "other" && fold(word ?? "") !== "other" ? [word, message ?? []].flat().join(": ") : message,
  });
}

/** A record that leaves out its domain, table or entity belongs with the others, where those agree. */
function sameLoads(loads: readonly BatchRecord[]): BatchRecord[][] {
  const split = (groups: BatchRecord[][], key: "entity" | "domain" | "table"): BatchRecord[][] =>
    groups.flatMap((group) => {
      const values = unique(group.flatMap((load) => load[key] ?? []).map(fold));
      return values.length < 2 ? [group] : [...groupBy(group, (load) => fold(load[key] ?? "")).values()];
    });
  const named = [...groupBy(loads, ({ entity, table }) => (entity ?? table) === undefined).values()];
  return split(split(split(named, "entity"), "domain"), "table");
}

const lastTimeOf = ({ time, ended_at, started_at }: BatchRecord): number =>
  Math.max(time ?? -1, ended_at ?? -1, started_at ?? -1);
const isOpen = (load: BatchRecord): boolean =>
  /^(?:running|pending|queued|scheduled|waiting)$/.test(
    statusOf(load) ?? (load.ended_at === undefined ? "running" : ""),
  );

/** A load that starts again after it failed is another attempt, and the failure stays on record. */
function attempts(records: readonly BatchRecord[]): BatchRecord[][] {
  const failures = records.flatMap((load) =>
    statusOf(load) === "failed" && lastTimeOf(load) >= 0 ? [lastTimeOf(load)] : [],
  );
  const starts = records.flatMap(({ started_at }) => started_at ?? []).sort((a, b) => a - b);
  const restarts = unique(failures.flatMap((end) => starts.find((start) => start > end) ?? []));
  const timeOf = (load: BatchRecord): number =>
    load.started_at ?? (lastTimeOf(load) < 0 ? Number.POSITIVE_INFINITY : lastTimeOf(load));
  const byAttempt = groupBy(records, (load) => restarts.filter((start) => start <= timeOf(load)).length);
  return [...byAttempt].sort(([a], [b]) => a - b).map(([, group]) => group);
}

/** The latest by time, else by its place in the file. A run that has ended is open again only if it started anew. */
function loadFact(records: readonly BatchRecord[]): RowFact {
  const timed = records.every((load) => lastTimeOf(load) >= 0);
  const ordered = records.toSorted(
    (a, b) => (timed ? lastTimeOf(a) - lastTimeOf(b) : 0) || (a.nth ?? 0) - (b.nth ?? 0),
  );
  const [open, ended] = [ordered.findLast(isOpen), ordered.findLast((load) => !isOpen(load))];
  const isRestarted = open && ended && lastTimeOf(ended) >= 0 && (open.started_at ?? -1) > lastTimeOf(ended);
  const latest = (isRestarted ? open : (ended ?? open)) as BatchRecord;
  const any = <Key extends keyof BatchRecord>(key: Key): BatchRecord[Key] | undefined =>
    latest[key] ?? ordered.findLast((load) => load[key] !== undefined)?.[key];
  const names = { job_id: any("job_id"), domain: any("domain"), entity: any("entity"), table: any("table") };
  const started_at = latest.started_at ?? open?.started_at;
  return factOf("load_history", { ...latest, ...names }, { started_at, status: statusOf(latest), nth: undefined });
}
