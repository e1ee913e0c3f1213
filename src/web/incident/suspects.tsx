/** Where to start when no version is marked yet: from the version and column in which a wrong number is seen. */
import { type ReactNode, useId } from "react";
import type { Audit } from "../../questions/audit/types.js";
import type { Suspect } from "../../questions/blame/types.js";
import { noSuspectsText } from "../../questions/blame/words.js";
import type { Description } from "../../questions/describe/types.js";
import type { KnownVersions, SuspectPage } from "../../questions/overview/types.js";
import { addressWith, go, type Parameters, useParameters, versionNumber } from "../address.js";
import { Card } from "../parts/frame.js";
import { TableLink, VersionLink } from "../parts/link.js";
import { List } from "../parts/list.js";
import { firstPage, LostPlace, Pager, useTurning } from "../parts/pager.js";
import { Answered, Caveats, Loading } from "../parts/states.js";
import { Time } from "../parts/values.js";
import { FieldFault, faultOf, VersionField } from "../parts/version-field.js";
import { useAnswer } from "../requests.js";
import { ColumnCard } from "../table/column-card.js";
import { Command } from "../parts/command.js";
import { commandLine, commandName } from "../parts/commands.js";
import { Author, Finding, MarkAsBad } from "../table/commit-parts.js";
import { versionFault } from "../table/known-versions.js";
import { ColumnField, usePinned } from "./fields.js";
import { periodOf } from "./period.js";

const SIZE = 8;

function choose(changes: Parameters): void {
  go(addressWith({ ...changes, ...firstPage("suspects") }));
}

export function Suspects({ table, known }: { table: Description; known: KnownVersions }): ReactNode {
  const search = useParameters();
  const id = useId();
  const [seenText = null, given = null, wanted = null] = ["seen", "since", "column"].map(
    (name) => search.get(name) || null,
  );
  const check = (version: string): string | null => versionFault(known, version, known.commits);
  const seen = seenText === null || check(seenText) ? null : versionNumber(seenText);
  const commit = useAnswer<Audit>("api/v1/who", seen === null ? null : { table: table.table_id, version: seen });
  const isDated = seen === null || !commit.isPending;
  const { since, fault, choices } = periodOf(
    given,
    seen === null ? table.last_commit_at : (commit.data?.committed_at ?? null),
  );
  // With no version to end at, the default period would move with each new commit.
  usePinned("since", seenText === null ? since : null);

  const at = seen === null ? "" : `@v${seen}`;
  const question = { subject: `${table.table_id}${at}`, since, ...useTurning(SIZE, "suspects") };
  const ofColumn = useAnswer<SuspectPage>("page/suspects", isDated ? { ...question, column: wanted } : null);
  const refusal = ofColumn.error?.code === "unknown-column" ? ofColumn.error : null;
  const ofTable = useAnswer<SuspectPage>("page/suspects", refusal && question);
  const column = refusal ? null : wanted;
  const columnFault = refusal && `${refusal.message} ${refusal.hint} Every column is searched instead.`;
  return (
    <>
      <Card title="Suspects" aside={<span className="muted">What changed here and upstream, likely causes first</span>}>
        <div className="fields symptom" role="group" aria-label="Where the wrong number is seen">
          <VersionField
            label="Seen in version"
            value={seenText}
            none="The newest"
            check={check}
            onChoose={(version) => choose({ seen: version, since: null, ...firstPage(), point: null })}
          />
          <ColumnField
            table={table}
            version={seen}
            value={wanted ?? ""}
            none="Every column"
            marks={faultOf(`${id}column`, columnFault)}
            onChange={(name) => choose({ column: name, point: null })}
          />
          <label className="field">
            <span>Period</span>
            <select
              aria-label="Period"
              value={since ?? ""}
              {...faultOf(`${id}since`, fault)}
              onChange={(event) => choose({ since: event.target.value })}
            >
              {choices.map(([value, title]) => (
                <option key={value} value={value}>
                  {title}
                </option>
              ))}
            </select>
          </label>
          <FieldFault id={`${id}column`} text={columnFault} />
          <FieldFault id={`${id}since`} text={fault} />
        </div>
        {isDated && since !== null && (
          <p className="muted small">
            From {Date.parse(since) === 0 ? "the first known commit" : <Time at={since} />} to{" "}
            {seen === null
              ? "the last crawl"
              : `v${seen}, where the wrong number is seen. Its cause may be earlier, or upstream`}
            .
          </p>
        )}
        {isDated ? (
          <Answered asked={refusal ? ofTable : ofColumn} what="what changed upstream">
            {({ rows, total, place, unchecked, caveats }) => (
              <>
                <LostPlace place={place} />
                {total === 0 ? <p>{noSuspectsText(unchecked)}</p> : <SuspectList rows={rows} />}
                <Pager total={total} size={SIZE} parameter="suspects" place={place} />
                <Caveats caveats={caveats} />
                <Command text={commandLine("blame", [commandName(table) + at], { column, since })} />
              </>
            )}
          </Answered>
        ) : (
          <Loading what="what changed upstream" />
        )}
      </Card>
      {column !== null && <ColumnCard key={column} table={table} column={column} version={seen} />}
    </>
  );
}

function SuspectList({ rows }: { rows: readonly Suspect[] }): ReactNode {
  return (
    <div className="suspects">
      <List
        label="Suspects"
        rows={rows}
        columns={[
          {
            title: "Commit",
            cell: ({ table_name: name, table_id: id, version, echo_of }) => (
              <span className={echo_of === null ? undefined : "echo"}>
                <TableLink name={name} id={id} /> <VersionLink name={name} id={id} version={version} />
              </span>
            ),
          },
          { title: "What changed", cell: (row) => <Finding {...row} /> },
          { title: "Steps up", isNumber: true, cell: (row) => row.distance },
          { title: "When", cell: (row) => <Time at={row.committed_at} /> },
          { title: "By", cell: (row) => <Author {...row} /> },
          // The commit before a missing load is not a bad one.
          { title: "Action", cell: (row) => row.finding !== "missing" && <MarkAsBad {...row} /> },
        ]}
      />
    </div>
  );
}
