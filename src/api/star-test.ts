/** Traces a reader's SQL again, as if its source had one more column, and sees whether that is read. */
import { dialectOf } from "../evidence/engine-facts.js";
import { readStamp } from "../evidence/stamp.js";
import { parseCommitInfo } from "../model/commit-info.js";
import type { Statement } from "../model/imported.js";
import { namesAgree, splitName } from "../model/reference.js";
import { DEFAULT_DIALECT } from "../model/settings.js";
import type { Link } from "../query/graph/link.js";
import { isStored } from "../query/graph/nodes.js";
import type { NodeId } from "../query/graph/store.js";
import type { StarTest, StarUse } from "../query/impact.js";
import type { Reader } from "../registry/read.js";
import { loadSettings } from "../registry/settings.js";
import { NEW_COLUMN, type Tracer, tracerOf } from "./parse.js";

const COMMIT = "SELECT sql_text, commit_info, operation FROM commits WHERE table_id = $id AND version = $version";
const STATEMENTS = `
  SELECT statement_id, statement::JSON AS statement FROM _derived.statements
  WHERE statement_id IN (SELECT unnest($ids::JSON::VARCHAR[]))`;

interface Commit {
  readonly sql_text: string | null;
  readonly commit_info: string | null;
  readonly operation: string | null;
}

export function starTest(reader: Reader): StarTest {
  let tracer: Promise<Tracer> | undefined;
  let settings: ReturnType<typeof loadSettings> | undefined;

  /** Null where the SQL does not tell. Of a script with several targets, only `target`'s part counts. */
  const readsNew = async (
    sql: string,
    dialect: string,
    source: NodeId,
    target: readonly string[] | null,
  ): Promise<boolean | null> => {
    // Only `*`, CLONE and a bare `TABLE t` or `FROM t` take columns without naming them.
    if (/\bselect\b/i.test(sql) && !sql.includes("*")) return false;
    const { columns, problems } = await (await (tracer ??= tracerOf(reader)))(sql, dialect, source);
    const own = columns.filter((column) => target && namesAgree(splitName(column.target.table), target));
    if ((own.length > 0 ? own : columns).some((column) => column.source.column === NEW_COLUMN)) return true;
    return problems.every(({ code }) => code === "unknown-target-schema") ? false : null;
  };

  const useBy = async (source: NodeId, { table, newest }: Link, statement: Statement | undefined): Promise<StarUse> => {
    const { target_table_id: id, target_version: version } = newest;
    const [commit] = id === null || version === null ? [] : await reader.rows<Commit>(COMMIT, { id, version });
    const { dialect: configured } = await (settings ??= loadSettings(reader));
    if (commit?.sql_text) {
      const info = parseCommitInfo(commit.commit_info);
      const dialect = dialectOf(info, commit.sql_text, readStamp(info)?.dialect ?? null, configured);
      const creates = /^(?:CREATE|REPLACE|CLONE)/.test(commit.operation ?? "");
      return useOf(await readsNew(commit.sql_text, dialect, source, null), !creates);
    }
    if (commit?.operation === "CLONE") return "takes";
    if (statement?.sql) {
      const { sql, dialect, target } = statement;
      const inserts = isStored(table.type) && /\b(?:insert\s+(?:into|overwrite)|merge\s+into)\b/i.test(sql);
      return useOf(await readsNew(sql, dialect ?? configured ?? DEFAULT_DIALECT, source, target.name), inserts);
    }
    // A definition lists the columns that it uses. A run's columns may have come from a star.
    return statement && !statement.run && statement.sources.length > 0 && newest.mapping_id !== null
      ? "ignores"
      : "unknown";
  };

  return async (source, links) => {
    const ids = links.flatMap(({ statementId }) => statementId ?? []);
    const rows =
      ids.length === 0 ? [] : await reader.all<{ statement_id: string; statement: Statement }>(STATEMENTS, { ids });
    const statements = new Map(rows.map((row) => [row.statement_id, row.statement]));
    const uses: StarUse[] = [];
    for (const link of links) uses.push(await useBy(source, link, statements.get(link.statementId ?? "")));
    return uses;
  };
}

function useOf(reads: boolean | null, inserts: boolean): StarUse {
  return reads === null ? "unknown" : !reads ? "ignores" : inserts ? "inserts" : "takes";
}
