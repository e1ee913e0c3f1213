/** A request as one statement of Spark SQL. */
import { splitName } from "../core/reference.js";
import type { Reader } from "../registry/snapshots/read.js";
import { columnType, quoted } from "./column-type.js";
import type { StoredRequest } from "./requests.js";
import type { ChangeSettings } from "./types.js";

export type Ddl = { readonly text: string } | { readonly text: null; readonly why: string };

// No quoting protects these: a SQL shell reads lines, and Spark fills in ${...} before it parses.
const UNSAFE = /[\p{Cc}\u2028\u2029\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]|\$\{/u;

const CATALOG_NAME = `
  SELECT name FROM _derived.names JOIN _derived.tables USING (table_id)
  WHERE table_id = $id AND kind = 'imported' AND held_until IS NULL AND name = table_name AND contains(name, '.')`;

export async function ddlOf(reader: Reader, request: StoredRequest, { s3Scheme = "s3" }: ChangeSettings): Promise<Ddl> {
  // Any name but a catalog's own could mean another table to the engine.
  const [named] = await reader.rows<{ name: string }>(CATALOG_NAME, { id: request.table_id });
  const table = named
    ? splitName(named.name).map(quoted).join(".")
    : `delta.${quoted(request.location.replace(/^s3:/, `${s3Scheme}:`))}`;
  const ddl = statementOf(request, table);
  return ddl.text !== null && UNSAFE.test(ddl.text)
    ? { text: null, why: "a name in it has a control character or ${, which no quoting makes safe" }
    : ddl;
}

function statementOf({ change, column_path, new_name, data_type }: StoredRequest, table: string): Ddl {
  const column = column_path?.map(quoted).join(".");
  const type = data_type === null ? null : columnType(data_type).sql;
  const alter = (clause: string): Ddl => ({ text: `ALTER TABLE ${table} ${clause};` });
  const lacks = (flag: string): Ddl => ({ text: null, why: `it was created without ${flag}` });
  switch (change) {
    case "drop-column":
      return alter(`DROP COLUMN ${column}`);
    case "rename-column":
      return new_name === null ? lacks("--new-name") : alter(`RENAME COLUMN ${column} TO ${quoted(new_name)}`);
    case "add-column":
      return type === null ? lacks("--type") : alter(`ADD COLUMNS (${column} ${type})`);
    case "alter-column":
      return type === null ? lacks("--type") : alter(`ALTER COLUMN ${column} TYPE ${type}`);
    case "drop-table":
      return { text: `DROP TABLE ${table};` };
    case "truncate-table":
      return { text: `TRUNCATE TABLE ${table};` };
  }
}
