import { hash, randomBytes } from "node:crypto";
import { DeltaLineageError, OptionError } from "../core/errors.js";
import { fold, splitName } from "../core/reference.js";
import type { Column } from "../core/schema.js";
import { oneOf } from "../core/words.js";
import { LineageGraph } from "../graph/graph.js";
import { findSubject, requireTable } from "../graph/lookup/subject.js";
import { shownColumn } from "../graph/model.js";
import { CHANGE_KINDS, type ChangeKind } from "../questions/impact/types.js";
import type { Draft } from "../registry/publish/draft.js";
import { columnType, unquoted } from "../sql/column-type.js";
import { columnCalled, columnsToday, pathInto, pathOf } from "./columns.js";
import { obstacleTo } from "./obstacles.js";
import { findRequest } from "./requests.js";
import { checkedText, type Person, recordStep, refusal } from "./steps.js";
import type { ChangeDraft } from "./types.js";

const usage = (cause: string, fix: string): DeltaLineageError => new DeltaLineageError("usage", cause, fix);

/** Returns the new request's id, or that of the one which its key has made before. */
export async function createRequest(draft: Draft, table: string, wanted: ChangeDraft, by: Person): Promise<string> {
  const { change } = wanted;
  const description = checkedText(wanted.description, "description");
  if (description === null) throw usage("The description is empty.", "Say why the change is wanted.");
  const only = (flag: string, value: string | undefined, ...kinds: ChangeKind[]): string | null => {
    if (value === undefined) return null;
    if (!kinds.includes(change))
      throw new OptionError((option) => [`${change} takes no ${option(flag)}.`, `It is for ${oneOf(kinds)}.`]);
    if (value.trim() === "")
      throw new OptionError((option) => [`${option(flag)} is empty.`, "Give a value, or leave it out."]);
    return checkedText(value, (option) => option(flag));
  };
  const onColumn = CHANGE_KINDS.filter((kind) => kind.endsWith("-column"));
  const column = only("column", wanted.column, ...onColumn);
  const newName = only("new-name", wanted.newName, "rename-column");
  const type = only("type", wanted.type, "add-column", "alter-column");

  const key =
    wanted.key === undefined ? null : keyOf(by, wanted.key, [table, change, column, newName, type, description]);
  // Before any look at the table, which may have changed since the first time.
  const earlier = key && (await madeWith(draft, key));
  if (earlier) return earlier;

  const subject = await findSubject(
    await LineageGraph.open(draft),
    table,
    change === "add-column" ? undefined : (column ?? undefined),
  );
  const table_id = requireTable(subject);
  if (subject.version !== null) throw usage("A change is to a table as it is now.", "Leave the version out.");
  if (subject.column !== null && (change === "add-column" || !onColumn.includes(change)))
    throw usage(`${change} is not a change to an existing column.`, "Give the table alone.");
  const name = subject.column ?? column;
  if (name === null && onColumn.includes(change))
    throw new OptionError((option) => [`${change} needs a column.`, `Give ${option("column", "NAME")}.`]);
  const columns = name === null ? [] : await columnsToday(draft, table_id);
  const target = name === null ? null : targetOf(columns, subject.name, name, change);
  const data_type = type && columnType(type).sql;
  if (target && change !== "add-column") requireVerifiable(columns, target.name, data_type);

  const id = await unusedId(draft, key?.sender);
  await draft.insert("_decisions", "change_requests", [
    {
      request_id: id,
      table_id,
      change,
      column_name: target?.name,
      column_path: target && JSON.stringify(target.path),
      new_name: newName && unquoted(newName),
      data_type,
      description,
    },
  ]);
  const [known] = await draft.rows<{ latest_version: number | null }>(
    "SELECT latest_version FROM tables WHERE table_id = $table_id",
    { table_id },
  );
  await recordStep(draft, { id, events: [], latest_version: known?.latest_version ?? null }, by, {
    event_id: key ? key.sender + key.content : undefined,
    event: "created",
    state: "pending-analysis",
    reason: description,
  });
  const obstacle = await obstacleTo(draft, await findRequest(draft, id));
  if (obstacle !== null)
    throw new DeltaLineageError(
      "bad-input",
      `That change cannot be made: ${obstacle}.`,
      "If the registry is behind, crawl first.",
    );
  return id;
}

function targetOf(
  columns: readonly Column[],
  table: string,
  text: string,
  change: ChangeKind,
): { name: string; path: string[] } {
  if (columns.length === 0) {
    throw new DeltaLineageError(
      "unknown-state",
      `The schema of ${table} is unknown, so no change to it could be verified.`,
      "`delta-lineage problems` says why.",
    );
  }
  if (change === "add-column") {
    const parts = splitName(text);
    const [parent, last = ""] = [columnCalled(columns, parts.slice(0, -1).join(".")), parts.at(-1)];
    const into = parent && pathInto(columns, parent);
    if (parent && into) return { name: `${parent.column_name}.${last}`, path: [...into, last] };
    if (parts.length === 1) return { name: unquoted(text), path: [unquoted(text)] };
    throw new DeltaLineageError(
      "unknown-column",
      `${table} has no struct ${parts.slice(0, -1).join(".")} to add ${last} to.`,
      "If the dot is part of the name, put the name in backticks.",
    );
  }
  const column = columnCalled(columns, text);
  if (column) return { name: column.column_name, path: pathOf(columns, column) };
  throw new DeltaLineageError(
    "unknown-column",
    `${table} no longer has ${shownColumn(text)}.`,
    "Name a column that it has now.",
  );
}

/** The log's changes are known by a column's whole name, and a struct's by those of its fields. */
function requireVerifiable(columns: readonly Column[], name: string, type: string | null): void {
  const [column, twin] = columns.filter(({ column_name }) => fold(column_name) === fold(name));
  if (twin) {
    throw new DeltaLineageError(
      "bad-input",
      `Two columns go by the name ${name}, so the log could not show which of them was changed.`,
      "Rename one of them by hand first.",
    );
  }
  const field = columns.find(({ parent_position }) => parent_position === column?.position);
  if (field && type?.includes("STRUCT<"))
    throw usage(`${name} holds a struct, which is altered field by field.`, `Name one, such as ${field.column_name}.`);
}

/** Two hashes, which together are the id of the request's first step. So a key needs no store of its own. */
interface Key {
  readonly sender: string;
  readonly content: string;
}

function keyOf({ actor }: Person, key: string, content: readonly (string | null)[]): Key {
  const digest = (parts: readonly (string | null)[]): string => hash("sha256", JSON.stringify(parts)).slice(0, 24);
  return { sender: digest([actor, key]), content: digest(content) };
}

async function madeWith(draft: Draft, { sender, content }: Key): Promise<string | undefined> {
  const [first] = await draft.rows<{ request_id: string; event_id: string }>(
    "SELECT request_id, event_id FROM _decisions.change_events WHERE starts_with(event_id, $sender)",
    { sender },
  );
  if (!first || first.event_id === sender + content) return first?.request_id;
  throw refusal(
    `An earlier try has already made ${first.request_id}, with other details.`,
    "Use that request, or withdraw it before you ask anew.",
  );
}

/** Random or a hash, so that requests from two registries can be merged. */
async function unusedId(draft: Draft, digits = randomBytes(4).toString("hex")): Promise<string> {
  const id = `cr-${digits.slice(0, 8)}`;
  const taken = await draft.rows("SELECT 1 FROM _decisions.change_requests WHERE request_id = $id", { id });
  return taken.length === 0 ? id : unusedId(draft);
}
