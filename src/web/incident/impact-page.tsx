import { type ReactNode, useId } from "react";
import type { Description } from "../../questions/describe/types.js";
import { CHANGE_KINDS, type ChangeKind, type Impact } from "../../questions/impact/types.js";
import { addressWith, go, type Parameters, useParameters } from "../address.js";
import { RequestForm } from "../changes/request-form.js";
import { firstPage } from "../parts/pager.js";
import { Answered, Empty } from "../parts/states.js";
import { FieldFault, faultOf } from "../parts/version-field.js";
import { useAnswer } from "../requests.js";
import { TableFrame } from "../table/table-frame.js";
import { ColumnField } from "./fields.js";
import { ImpactReport } from "./impact-report.js";

const CHANGES: Readonly<Record<ChangeKind, string>> = {
  "add-column": "Add a column",
  "drop-column": "Drop a column",
  "alter-column": "Change a column's type",
  "rename-column": "Rename a column",
  "drop-table": "Drop the table",
  "truncate-table": "Empty the table",
};

export function ImpactPage(): ReactNode {
  return <TableFrame>{({ reference }, table) => <Question table={table} reference={reference} />}</TableFrame>;
}

function Question({ table, reference }: { table: Description; reference: string }): ReactNode {
  const search = useParameters();
  const change = CHANGE_KINDS.find((kind) => kind === search.get("change"));
  const needsColumn = change !== undefined && change.endsWith("-column") && change !== "add-column";
  const column = needsColumn ? (search.get("column") ?? "") : "";
  const isReady = change !== undefined && (!needsColumn || column !== "");
  const asked = useAnswer<Impact>("page/impact", isReady ? { table: reference, change, column } : null);
  const faultId = useId();
  const fault = asked.error?.code === "unknown-column" ? `${asked.error.message} ${asked.error.hint}` : null;
  const choose = (choice: Parameters): void => go(addressWith({ ...choice, effect: null, ...firstPage() }));
  return (
    <>
      <div className="fields">
        <div className="field">
          <span>What would change?</span>
          <div className="row" role="group" aria-label="Kind of change">
            {CHANGE_KINDS.map((kind) => (
              <button
                key={kind}
                type="button"
                className="button"
                aria-pressed={kind === change}
                onClick={() => choose({ change: kind })}
              >
                {CHANGES[kind]}
              </button>
            ))}
          </div>
        </div>
        {needsColumn && (
          <ColumnField
            table={table}
            value={column}
            none="Choose one"
            marks={faultOf(faultId, fault)}
            onChange={(name) => choose({ column: name })}
          />
        )}
        <FieldFault id={faultId} text={fault} />
      </div>
      {isReady && !fault ? (
        <Answered asked={asked} what="who would be hit">
          {(impact) => (
            <>
              <ImpactReport impact={impact} />
              {table.table_id !== null && (
                <RequestForm
                  key={`${change}/${column}`}
                  tableId={table.table_id}
                  change={impact.change}
                  column={column}
                />
              )}
            </>
          )}
        </Answered>
      ) : (
        <Empty title={change ? "Choose the column." : "Choose a change."}>
          You will see the tables, jobs and reports that it would hit, as the lineage stands today. Nothing is changed.
        </Empty>
      )}
    </>
  );
}
