import type { Database } from "../duckdb/database.js";
import type { TableWriter } from "../duckdb/table-writer.js";
import type { Action } from "../model/action.js";
import { getOrAdd } from "../model/collections.js";
import { asObject, asText } from "../model/json.js";

type Row = Record<string, string | number | boolean | null>;

/** One log file on its way in. Nothing of it is stored unless it is kept. */
export interface PendingFile {
  add(action: Action): void;
  /** `row` holds the columns of _raw.commits or _raw.checkpoints that only the reader knows. */
  keep(row: Row): void;
  discard(): Promise<void>;
}

export interface Completion {
  readonly stored: number;
  readonly actions: readonly Action[];
  readonly digest: number;
  readonly commitInfo: string | null;
}

// Most commits fit, and are written at once when they have been read to the end.
const BUFFERED_ACTIONS = 4096;

/** Appends what a crawl reads to the raw tables. */
export class RawWriter {
  /** The txn app ids in each table's new commits. */
  readonly producers = new Map<number, Set<string>>();

  private constructor(
    private readonly database: Database,
    private readonly crawledAt: number,
    private readonly writers: Record<"commits" | "checkpoints" | "log_actions" | "file_actions", TableWriter<Row>>,
  ) {}

  static async open(database: Database, crawledAt: number): Promise<RawWriter> {
    const open = (table: string): Promise<TableWriter<Row>> => database.writer<Row>("_raw", table);
    return new RawWriter(database, crawledAt, {
      commits: await open("commits"),
      checkpoints: await open("checkpoints"),
      log_actions: await open("log_actions"),
      file_actions: await open("file_actions"),
    });
  }

  begin(table_id: number, version: number, kind: "commits" | "checkpoints"): PendingFile {
    const key = { table_id, version, from_checkpoint: kind === "checkpoints" };
    let buffer: Action[] = [];
    let written = 0;
    const write = (): void => {
      for (const action of buffer) this.append(key, action, written++);
      buffer = [];
    };
    return {
      add: (action) => {
        if (buffer.push(action) >= BUFFERED_ACTIONS) write();
      },
      keep: (row) => {
        write();
        this.writers[kind].add({ ...row, table_id, version, crawled_at: this.crawledAt });
      },
      discard: async () => {
        for (const table of written > 0 ? (["log_actions", "file_actions"] as const) : []) {
          this.writers[table].flush();
          await this.database.run(
            `DELETE FROM _raw.${table} WHERE table_id = $table_id AND version = $version AND from_checkpoint = $from_checkpoint`,
            key,
          );
        }
      },
    };
  }

  /** Adds the rest of a commit that was stored while only its first actions had been copied. */
  async complete(table_id: number, version: number, rest: Completion): Promise<void> {
    for (const [index, action] of rest.actions.entries())
      this.append({ table_id, version, from_checkpoint: false }, action, rest.stored + index);
    await this.database.run(
      "UPDATE _raw.commits SET digest = $digest, commit_info = $info WHERE table_id = $table_id AND version = $version",
      { table_id, version, digest: rest.digest, info: rest.commitInfo },
    );
  }

  close(): void {
    for (const writer of Object.values(this.writers)) writer.close();
  }

  private append(
    key: { table_id: number; version: number; from_checkpoint: boolean },
    action: Action,
    position: number,
  ): void {
    const { table_id, version, from_checkpoint } = key;
    if (action.type === "text") {
      const appId = action.kind === "txn" && !from_checkpoint ? asText(asObject(action.text)["appId"]) : null;
      if (appId !== null) getOrAdd(this.producers, table_id, () => new Set()).add(appId);
      this.writers.log_actions.add({
        table_id,
        version,
        from_checkpoint,
        position,
        kind: action.kind,
        body: action.text,
      });
      return;
    }
    this.writers.file_actions.add({
      table_id,
      version,
      from_checkpoint,
      action: action.kind,
      path: action.path,
      size_bytes: action.size,
      num_records: action.numRecords,
      data_change: action.dataChange,
      partition_values: action.partitionValues,
      vector_id: action.vectorId,
      vector_rows: action.vectorRows,
      user_tag: action.userTag,
    });
  }
}
