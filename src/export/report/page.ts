/** The auditor's report. What is not known is in italics, so that no user's text can pass for it. */
import { groupBy, unique } from "../../core/collections.js";
import type { Int64 } from "../../core/json.js";
import { describeRanges } from "../../core/ranges.js";
import { isoTime } from "../../core/time.js";
import { counted, describeSchemaChange, grouped } from "../../core/words.js";
import { TIME_SOURCES, userSourceText, userText } from "../../questions/audit/words.js";
import { sealElement } from "../seal/document.js";
import { sealedVersions, totalsOf, totalsText } from "../seal/words.js";
import type { SealPart } from "../seal/types.js";
import type { Change, Facts, Request } from "./facts.js";
import { type Content, grid, html, STYLE, tableHead, tableRow } from "./markup.js";
import { checkText } from "./words.js";

const MOST_FINDINGS = 20;
const UNKNOWN = html`<i>unknown</i>`;
const ACTOR_SOURCES = {
  claimed: "a name that they gave themselves",
  system: "the system user",
  "sign-in": "signed in",
  crawl: "seen in the log",
};
const FATE_NOUNS = {
  dropped: "dropped table",
  "re-created": "re-created table",
  "rolled-back": "rollback",
  replaced: "replaced table",
};
const CHANGE_COLUMNS = {
  "Version and time": 14,
  What: 15,
  Who: 16,
  Why: 27,
  Approval: 13,
  "Log file's SHA-256": 15,
};

const time = (iso: string | null): Content =>
  iso === null ? UNKNOWN : iso.replace("T", " ").replace(/(?:\.\d+)?Z$/, "");
const code = (text: string | null): Content => (text === null ? UNKNOWN : html`<code>${text}</code>`);
const small = (content: Content): Content => html`<small>${content}</small>`;
const lines = (...items: Content[]): Content[] => items.flatMap((item) => (item ? [html`<div>${item}</div>`] : []));
const list = (items: readonly Content[]): Content =>
  items.length > 0 && html`<ul>${items.map((item) => html`<li>${item}</li>`)}</ul>`;
const terms = (entries: Readonly<Record<string, Content>>): Content =>
  html`<dl>${Object.entries(entries).map(([term, value]) => value !== false && html`<dt>${term}</dt><dd>${value}</dd>`)}</dl>`;

/** In pieces, since a whole lake's report may be longer than a string can be. */
export function* pageOf(facts: Facts): Generator<Content> {
  const title = `Audit report: ${facts.table?.table_name ?? "the whole lake"}`;
  yield html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${title}</title><style>${{ html: STYLE }}</style></head><body><main>
<h1>${title}</h1>${failedCheck(facts)}${summary(facts)}\n${gaps(facts)}\n${rewrites(facts)}\n<h2>Changes</h2>`;
  if (facts.listed === 0) yield html`<p>${facts.matching > 0 ? "The limit is 0." : "No commit on record matches."}</p>`;
  for (const { table, changes, shared } of facts.sections) {
    // The name is in the head, which is printed again on each page.
    const name = html`<tr><th class="name" colspan="6">${table.table_name}${small(table.location)}${table.fate !== undefined && small(html`<strong>${table.fate.what_happened}</strong> These commits are from before that.`)}${
      shared.length > 0 &&
      small(`It shares ${describeRanges(shared)} with another history, and no commit is listed twice.`)
    }</th></tr>`;
    yield html`<table><colgroup>${Object.values(CHANGE_COLUMNS).map((width) => html`<col style="width:${width}%">`)}</colgroup>
<thead>${name}${tableHead(CHANGE_COLUMNS)}</thead><tbody>\n`;
    for (const change of changes) yield changeRows(change);
    yield html`</tbody></table>\n`;
  }
  yield html`${requests(facts)}\n${seal(facts)}</main>\n${{ html: sealElement(facts.seal) }}</body></html>\n`;
}

function failedCheck({ verification }: Facts): Content {
  const rows = verification.rows.filter(({ status }) => status === "differs" || status === "failed");
  const items = rows
    .slice(0, MOST_FINDINGS)
    .map(({ table_name, version, detail }) => [
      table_name !== null && `${table_name}${version === null ? "" : ` v${version}`}: `,
      detail,
    ]);
  return (
    rows.length > 0 &&
    html`<div class="alarm" role="alert"><p><strong>${checkText(verification)}</strong>
This report was recomputed from the raw facts, so edits to derived rows and views do not affect it. If the raw facts were edited, it repeats those edits.</p>${list(items)}
<p><code>delta-lineage verify</code> lists ${rows.length > items.length ? "the rest" : "these"}, and compares the raw facts with the lake.</p></div>`
  );
}

function summary(facts: Facts): Content {
  const { filter, table, since, until, listed, matching, sections } = facts;
  const filters = (["user", "job", "operation"] as const).flatMap((name) =>
    filter[name] === undefined ? [] : [html`Only the ${name} ${code(filter[name])}`],
  );
  const changes = sections.flatMap((section) => section.changes);
  const count = (test: (change: Change) => boolean): string => grouped(changes.filter(test).length);
  const cuts = facts.problems.filter((problem) => problem.code === "log-rolled-back");
  const fates = [...facts.gone.map(({ fate }) => fate?.fate ?? "replaced"), ...cuts.map(() => "rolled-back" as const)];
  const alarms = [
    [facts.gaps.length, "gap"],
    [unique(facts.rewrites.map(({ table_id, version }) => `${table_id}/${version}`)).length, "rewritten commit"],
    ...[...groupBy(fates, (fate) => fate)].map(([fate, own]) => [own.length, FATE_NOUNS[fate]] as const),
    [facts.problems.length - cuts.length, "other problem"],
  ] as const;
  const found = alarms.flatMap(([number, noun]) => (number > 0 ? [counted(number, noun)] : []));
  return [
    terms({
      Location: table !== undefined && code(table.location),
      Period: [
        since === null ? "From the first commit on record" : ["From ", time(isoTime(since))],
        until === null ? " to the last crawl" : [" to ", time(isoTime(until))],
        ". All times are UTC.",
      ],
      Filters: filters.length > 0 ? lines(...filters) : "None",
      Changes: [
        `${counted(listed, "commit")} in ${counted(facts.tables, "table")}. `,
        listed < matching &&
          html`<strong>The limit leaves out the oldest ${grouped(matching - listed)} of ${grouped(matching)}.</strong> `,
        listed > 0 &&
          `With no known user: ${count((row) => row.user_name === null || row.user_source === "file-tag")}. With an approval on record: ${count((row) => row.requests.length > 0)}.`,
      ],
      "The record":
        found.length > 0 ? html`<strong>${found.join(", ")}</strong>` : "No gap or rewritten commit is known.",
      Made: [
        time(facts.seal.sealed_at),
        ", by delta-lineage from its registry. ",
        facts.verification.differences + facts.verification.failures === 0 &&
          "The rows shown are what the registry's raw facts give. ",
        "The lake was not read for this report.",
      ],
      "Last crawl": [time(facts.checked_at), ". Commits that came after a table was last crawled are missing."],
      Seal: code(facts.seal.sha256),
    }),
    list(facts.caveats),
  ];
}

function gaps({ gaps: missing, gone, moved, problems }: Facts): Content {
  const rows = [
    ...missing.map(({ table_name, versions, after, before, problems: causes }) => [
      table_name,
      [
        `The registry has no commit for ${describeRanges([versions])}, so who changed what there is unknown.`,
        small([after !== null && ["After ", time(after), ". "], before !== null && ["Before ", time(before), "."]]),
        causes.map(({ message }) => small(message)),
      ],
    ]),
    ...gone.map(({ table_name, fate, gone_at }) => [
      table_name,
      [
        fate?.what_happened ?? null,
        small([
          "A crawl found that at ",
          time(gone_at),
          ". The log does not say who did it, and any commits since the crawl before are unknown.",
        ]),
      ],
    ]),
    ...moved.map(({ table_name, location, moved_from, moved_at }) => [
      table_name,
      [
        ["The table was moved from ", code(moved_from), " to ", code(location), "."],
        small(["A crawl found that at ", time(moved_at), ". The log does not say who did it."]),
      ],
    ]),
    ...problems.map(({ table_name, location, message }) => [table_name ?? location, message]),
  ];
  return html`<h2>Gaps in the record</h2>${grid({ Table: 20, "What happened": 80 }, rows) || html`<p>None is known in this period.</p>`}`;
}

function rewrites({ rewrites: rows }: Facts): Content {
  const value = (text: string | null): Content => (text === null ? html`<i>absent</i>` : code(text));
  const table = grid(
    { Commit: 16, Found: 16, "First record → later text": 38, "SHA-256": 30 },
    rows.map(({ table_name, version, seen_at, restored_at, differences, first_sha256, sha256 }) => [
      `${table_name} v${version}`,
      [time(seen_at), small(restored_at === null ? "not seen restored" : ["restored by ", time(restored_at)])],
      differences.length > 0
        ? lines(
            ...differences.map(({ field, first, later }) => [small(field), value(first), html`<br>→ `, value(later)]),
          )
        : "Only in fields that the registry does not keep",
      lines([small("first"), code(first_sha256)], [small("later"), code(sha256)]),
    ]),
  );
  return html`<h2 id="rewritten">Rewritten commits</h2>${
    table
      ? html`<p>These log files changed after they were first read. All are listed, whatever the period and filters. The rest of the report shows the first record.</p>${table}`
      : html`<p>No crawl has found one. A crawl reads older commits again only with <code>--full</code>; <code>delta-lineage verify</code> compares them all.</p>`
  }`;
}

function changeRows(change: Change): Content {
  const { user_source, job_id, files, origin } = change;
  const counts = (label: string, named: Readonly<Record<string, Int64 | null>>): Content => {
    const all = Object.entries(named);
    const shown = all
      .filter(([, n]) => n !== 0)
      .map(([name, n], at) => [at > 0 && ", ", n === null ? UNKNOWN : grouped(n), ` ${name}`]);
    return small([label, all.every(([, n]) => n === null) ? UNKNOWN : shown.length > 0 ? shown : "0"]);
  };
  const why = lines(
    change.note !== null && html`${small("Note")}<span class="text">${change.note}</span>`,
    change.predicate !== null && html`${small("Predicate")}<pre>${change.predicate}</pre>`,
    change.sql_text !== null && html`${small("SQL")}<pre>${change.sql_text}</pre>`,
  );
  const row = tableRow([
    [
      html`<b>v${change.version}</b>${change.is_undone && html` <strong>rolled back</strong>`}<br>`,
      time(change.committed_at),
      small(TIME_SOURCES[change.time_source]),
    ],
    lines(
      [
        change.operation ?? UNKNOWN,
        counts("Rows: ", { added: change.rows_added, updated: change.rows_updated, deleted: change.rows_deleted }),
        counts("Files: ", { added: change.files_added, removed: change.files_removed }),
      ],
      ...change.schema_changes.map(
        (each) => `Schema: ${each.change === "create" ? "created" : describeSchemaChange(each)}`,
      ),
    ),
    [
      userText(change) ?? UNKNOWN,
      user_source !== null && small(userSourceText(user_source)),
      job_id !== null && small(["Job ", job_id]),
      change.engine !== null && small(change.engine),
    ],
    why.length > 0 ? why : html`<i>not recorded</i>`,
    change.requests.length > 0 ? lines(...change.requests.map(approval)) : html`<i>none on record</i>`,
    lines(change.is_rewritten && html`<a href="#rewritten"><strong>Rewritten since</strong></a>`, [
      code(change.sha256),
      change.hashed_later && small("taken after the commit was first read"),
      change.sha256 === null &&
        small(origin === "log" ? "read before hashes were kept" : "known only from saved history"),
    ]),
  ]);
  if (files === undefined || files?.length === 0) return row;
  const paths = files?.map(({ action, path }) => `${action} ${path}`).join("\n");
  return html`${row}<tr><td>${small(`Files of v${change.version}`)}</td><td colspan="5">${paths === undefined ? UNKNOWN : html`<pre>${paths}</pre>`}</td></tr>\n`;
}

function approval({ id, steps, change, column_name, description }: Request): Content {
  const step = steps.findLast(({ event }) => event === "approved");
  return [
    step?.actor ?? UNKNOWN,
    step ? [small(ACTOR_SOURCES[step.actor_source]), small(time(step.occurred_at))] : null,
    // A commit may do more than was approved.
    small(html`<a href="#${id}">${id}</a>, for ${change}${column_name !== null && ` ${column_name}`}: ${description}`),
  ];
}

function requests({ requests: all }: Facts): Content {
  const cards = all.map(
    (
      request,
    ) => html`<h3 id="${request.id}">${request.id}: ${request.change} ${request.table_name}${request.column_name !== null && `.${request.column_name}`}${request.new_name !== null && ` to ${request.new_name}`}${request.data_type !== null && ` (${request.data_type})`}</h3>
<p><span class="text">${request.description}</span>${small([`State: ${request.state}`, request.version !== null && `, in v${request.version}`])}</p>${grid(
      { Time: 16, Step: 12, Who: 28, Reason: 44 },
      request.steps.map(({ occurred_at, event, actor, actor_source, reason }) => [
        time(occurred_at),
        event,
        [actor ?? "A crawl", small(ACTOR_SOURCES[actor_source])],
        html`<span class="text">${reason}</span>`,
      ]),
    )}`,
  );
  return html`<h2>Change requests</h2><p>Requests cover changes of a schema, truncations and drops. Approvals that were given elsewhere are not on record.${
    all.length === 0 && " No request has a step in this period."
  }</p>${cards}`;
}

function seal({ seal: made, sections, table, histories, shares }: Facts): Content {
  const shown = new Set(sections.map((section) => section.table.table_id));
  const fates = new Map(histories.map(({ table_id, fate }) => [table_id, fate?.fate]));
  const hash = (part: SealPart | undefined): Content =>
    part ? [code(part.sha256), small(describeRanges(part.versions))] : html`<i>none</i>`;
  return html`<h2>Seal</h2><p>${code(made.sha256)}</p>
<p>It covers ${totalsText(totalsOf(made))}, whatever the period and filters.${shares && " It counts each history as a table, and a commit that several share in each."}
This HTML file holds the whole seal, and <code>delta-lineage verify --seal FILE.html</code> checks that a registry still has those.
It does not show that the logs were true when they were first read, or that this page is unedited.${
    made.redaction === "keyed" &&
    " The registry is redacted with a key, so each commit's hash is an HMAC of its file's SHA-256."
  }</p>${grid(
    { Table: 14, "Hash of the log files": 43, "Hash of the registry's records": 43 },
    made.tables
      .filter(({ table_id }) => table !== undefined || shown.has(table_id))
      .map((entry) => [
        [
          entry.table_name,
          small([describeRanges(sealedVersions(entry)), fates.get(entry.table_id)].filter(Boolean).join(", ")),
        ],
        hash(entry.files),
        hash(entry.records),
      ]),
  )}`;
}
