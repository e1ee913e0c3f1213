import { Cog, Columns3, GitPullRequestArrow, UserRound } from "lucide-react";
import type { ReactNode } from "react";
import { typeText } from "../../core/object-types.js";
import type { Page } from "../../core/paging.js";
import { visible } from "../../core/visible.js";
import { grouped } from "../../core/words.js";
import type { SearchRow } from "../../questions/search/types.js";
import { addressOf } from "../address.js";
import { KindIcon } from "../parts/kind-icon.js";
import { Badge } from "../parts/values.js";

export function addressOfMatch({ kind, name, table_id, table_name }: SearchRow): string {
  if (kind === "job" || kind === "user") return addressOf("activity", { [kind]: name });
  if (kind === "request") return addressOf("changes", { request: name });
  return addressOf("graph", { table: table_name, id: table_id, column: kind === "column" && name });
}

export function summaryOf(typed: string, answer: Page<SearchRow> | undefined): string {
  if (!typed) return "Type part of a name, a location, `table.column`, or a change request's id.";
  if (!answer) return "Searching…";
  const { rows, total } = answer;
  if (total === 0) return "Nothing matches. Try fewer letters, or crawl again if it is new.";
  if (rows[0]?.match === "near") return "Nothing matches, but these are close.";
  if (total > rows.length) return `The best ${rows.length} of ${grouped(total)}. Add a word for fewer.`;
  return total === 1 ? "1 match" : `${total} matches`;
}

export function Match({ row, text }: { row: SearchRow; text: string }): ReactNode {
  const { kind, name, table_id, table_name, type, matched, detail } = row;
  const isNode = kind === "table" || kind === "object";
  const Icon = isNode ? null : { column: Columns3, job: Cog, user: UserRound, request: GitPullRequestArrow }[kind];
  return (
    <>
      {Icon ? <Icon aria-hidden /> : <KindIcon node={{ type: type ?? "table", id: table_id }} />}
      <span className="name match-name">
        {kind === "column" && <span className="muted">{visible(table_name ?? "")}.</span>}
        <Marked name={name} text={text} />
      </span>{" "}
      <span className="muted match-detail">{matched === null ? detail : <Marked name={matched} text={text} />}</span>{" "}
      <Badge>{isNode ? typeText(type ?? "table", table_id) : kind}</Badge>
    </>
  );
}

function Marked({ name, text }: { name: string; text: string }): ReactNode {
  const words = text.split(/[\s.]+/).filter(Boolean);
  if (words.length === 0) return visible(name);
  const pattern = words.map((word) => word.replace(/[\\^$*+?()[\]{}|]/g, "\\$&")).join("|");
  return visible(name)
    .split(new RegExp(`(${pattern})`, "i"))
    .map((part, at) => (at % 2 === 1 ? <mark key={at}>{part}</mark> : part));
}
