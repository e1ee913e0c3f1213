/** The words of a definitions file, each with the others that people use for it. */
import { foldKey } from "../../io/input-record.js";
import type { EntryType } from "./read-entry.js";

export type Vocabulary<Key extends string = string> = ReadonlyMap<string, Key>;

function vocabulary<Key extends string>(words: Record<Key, string>): Vocabulary<Key> {
  const entries = Object.entries(words) as [Key, string][];
  return new Map(
    entries.flatMap(([key, others]) => [key, ...others.split(" ")].map((word) => [foldKey(word), key] as const)),
  );
}

/** Singular or plural. */
export function lookUp<Key extends string>(words: Vocabulary<Key>, written: string): Key | undefined {
  const word = foldKey(written);
  return word === ""
    ? undefined
    : (words.get(word) ?? words.get(word.replace(/ies$/, "y").replace(/s$/, "")) ?? words.get(`${word}s`));
}

export const TYPES = vocabulary<EntryType | "column" | "label">({
  task: "job etl etl_task etl_job pipeline mapping flow",
  table: "dataset catalog catalog_name location",
  view: "",
  query: "saved_query sql_query",
  procedure: "stored_procedure proc",
  metric: "kpi measure",
  report: "",
  dashboard: "",
  api: "endpoint api_endpoint service",
  column: "field",
  label: "owner tag",
});

const SHARED = {
  owner: "owned_by team maintainer",
  tags: "labels",
  expression: "expr transform transformation transform_expr transform_expression formula logic rule",
};
const SOURCE_COLUMN = "source_field src_column src_col source_col from_column from_field input_column";
const TARGET_COLUMN = "target_field tgt_column tgt_col target_col dest_column to_column to_field output_column";

export const ENTRY_KEYS = vocabulary({
  ...SHARED,
  type: "kind object_type entry_type",
  name: "object object_name title",
  id: "task_id job_id etl_job_id",
  description: "desc comment",
  location: "path storage_location",
  aliases: "former_names",
  sql: "statement sql_text definition",
  dialect: "",
  byName: "auto_map",
  sources: "source_tables src src_table from inputs input_tables reads",
  uses: "depends_on dependencies upstream references",
  targets: "target_tables tgt tgt_table dest destination to outputs output_tables writes",
  columns: "fields mappings column_mappings field_mappings column_name columns_used used_columns",
  sourceColumn: SOURCE_COLUMN,
  targetColumn: TARGET_COLUMN,
});

export const COLUMN_KEYS = vocabulary({
  ...SHARED,
  name: `column field target to ${TARGET_COLUMN} target_column`,
  sources: `from ${SOURCE_COLUMN} source_column`,
  sourceTable: "table src_table",
  targetTable: "tgt_table",
  description: "desc comment",
});

export const USE_KEYS = vocabulary({
  name: "table view dataset path location source",
  type: "kind",
  columns: "fields",
});

/** The key that `written` is one slip of the hand away from. */
export function nearKey(words: Vocabulary, written: string): string | undefined {
  const word = foldKey(written);
  if (word.length < 4 || word.length > 40) return undefined;
  const shortened = (text: string): string[] => [
    text,
    ...Array.from(text, (_, at) => text.slice(0, at) + text.slice(at + 1)),
  ];
  const forms = new Set([word, word.replace(/s$/, "")].flatMap(shortened));
  const fits = (known: string): boolean =>
    known.length > 4 && [known, known.replace(/s$/, "")].flatMap(shortened).some((form) => forms.has(form));
  return [...words].find(([known]) => fits(known))?.[1];
}
