/** A step says what it costs before what to do. Nothing here is green, since every repair throws something away. */
import { TriangleAlert } from "lucide-react";
import { type ReactNode, useId, useState } from "react";
import { unique } from "../../core/collections.js";
import { describeRanges, rangesOf } from "../../core/ranges.js";
import { visible } from "../../core/visible.js";
import { counted, grouped, oneOf } from "../../core/words.js";
import type { IncidentFields, PlanPage } from "../../questions/overview/types.js";
import type { RepairStep } from "../../questions/taint/types.js";
import {
  BEFORE_REPAIRING,
  describeMethod,
  NO_CLEAN_VERSION,
  RESTORE_WORDS,
  restoreCosts,
} from "../../questions/taint/words.js";
import { addressWith, versionNumber } from "../address.js";
import { TableLink, VersionLink } from "../parts/link.js";
import { Badge } from "../parts/values.js";
import { FieldFault, faultOf } from "../parts/version-field.js";
import { JobLink, Owner } from "./cells.js";
import { FIRST_PAGES } from "./incident.js";
import "./repair-plan.css";
import { useAttempt } from "./use-attempt.js";

const TONES = { yes: "plain", no: "danger", unknown: "warning" } as const;
const SHOWN = 10;

export function RepairPlan({ plan, fields }: { plan: PlanPage; fields: IncidentFields }): ReactNode {
  const { offset } = plan.place;
  return (
    <>
      <p className="muted">{BEFORE_REPAIRING}</p>
      <ol className="plan" aria-label="Repair plan">
        {plan.rows.map((step, at) => (
          <li key={step.table_id}>
            <header>
              <span className="step-number">{grouped(offset + at + 1)}</span>
              <h3>
                <TableLink name={step.table_name} id={step.table_id} />
              </h3>
              <span className="muted small">
                Owner: <Owner owner={step.owner} />
              </span>
            </header>
            <div>
              <Costs {...step} />
              <LastClean {...step} />
            </div>
            <div>
              <Actions {...step} />
              <TryFixed step={step} fields={fields} />
            </div>
          </li>
        ))}
      </ol>
    </>
  );
}

/** For the top of the report, where it comes before any lane that is clean again. */
export function PlanCosts({ plan: { undone, reviving, warned } }: { plan: PlanPage }): ReactNode {
  const costs = [
    undone > 0 && `undoes ${counted(undone, "commit")} that no rerun makes again`,
    reviving > 0 && `may bring deleted rows back in ${counted(reviving, "table")}`,
    warned > 0 && `has a warning for ${counted(warned, "table")}`,
  ].filter((cost) => cost !== false);
  return (
    costs.length > 0 && (
      <div className="verdict warning">
        <TriangleAlert aria-hidden />
        <p role="status" aria-label="What the repair costs">
          <strong>The repair plan</strong> {oneOf(costs, 3, "and")}. Read each step before you run it.
        </p>
      </div>
    )
  );
}

function Costs(step: PlanPage["rows"][number]): ReactNode {
  const { doubt, warnings, method, actions } = step;
  const reruns = actions.filter(({ kind }) => kind === "rerun" || kind === "stream");
  const loads = rangesOf(reruns.flatMap(({ versions }) => versions)).map((range) => describeRanges([range]));
  const lost = reruns.some(({ kind }) => kind === "stream") ? [...loads, "the stream's batches"] : loads;
  return (
    <>
      {warnings.map((warning) => (
        <p key={warning} className="restore-cost danger">
          <strong>Warning:</strong> {visible(warning)}
        </p>
      ))}
      {doubt && <p className="restore-cost">{visible(doubt)}</p>}
      {restoreCosts(step).map(([label, lines]) => (
        <div key={label} className="restore-cost">
          <strong>{label}</strong>
          <Lines lines={lines} />
        </div>
      ))}
      {method === "restore" && lost.length > 0 && (
        <p className="restore-cost">
          <strong>The RESTORE throws away every later load, good or bad,</strong> until it is written again:{" "}
          {oneOf(lost, SHOWN, "and")}.
        </p>
      )}
    </>
  );
}

function LastClean({
  table_name,
  table_id,
  last_clean_version: clean,
  can_restore,
  restore_note,
}: RepairStep): ReactNode {
  return (
    <p>
      <span className="muted">Last clean:</span>{" "}
      {clean === null ? (
        NO_CLEAN_VERSION
      ) : (
        <>
          <VersionLink name={table_name} id={table_id} version={clean} />{" "}
          <Badge tone={TONES[can_restore]}>{RESTORE_WORDS[can_restore]}</Badge>{" "}
          <span className="cell-note">{visible(restore_note)}</span>
        </>
      )}
    </p>
  );
}

function Actions(step: RepairStep): ReactNode {
  const { jobs, actions } = step;
  return (
    <div>
      <strong>{visible(describeMethod(step))}</strong>
      <Lines lines={actions.map(({ text }) => text)} isOrdered />
      {jobs.length > 0 && (
        <p className="row small">
          <span className="muted">{jobs.length === 1 ? "Job:" : "Jobs:"}</span>
          {jobs.slice(0, SHOWN).map((job) => (
            <JobLink key={job} job={job} />
          ))}
          {jobs.length > SHOWN && <span className="muted">and {grouped(jobs.length - SHOWN)} more</span>}
        </p>
      )}
    </div>
  );
}

function Lines({ lines, isOrdered = false }: { lines: readonly string[]; isOrdered?: boolean }): ReactNode {
  const list = (from: number, to?: number): ReactNode => {
    const items = lines.slice(from, to).map((line, at) => <li key={at}>{visible(line)}</li>);
    return isOrdered ? (
      <ol className="plan-lines" start={from + 1}>
        {items}
      </ol>
    ) : (
      <ul className="plan-lines">{items}</ul>
    );
  };
  return (
    <>
      {list(0, SHOWN)}
      {lines.length > SHOWN && (
        <details>
          <summary>{grouped(lines.length - SHOWN)} more</summary>
          {list(SHOWN)}
        </details>
      )}
    </>
  );
}

function TryFixed({ step, fields }: { step: RepairStep; fields: IncidentFields }): ReactNode {
  const { table_id, table_name, last_clean_version: clean } = step;
  const [text, setText] = useState("");
  const [refusal, setRefusal] = useState<string | null>(null);
  const { faults, attempt } = useAttempt();
  const id = useId();
  const fault = refusal ?? faults?.[0]?.text;
  const submit = (): void => {
    const version = versionNumber(text.trim());
    if (version === null) return setRefusal("Write the number of the first version that is right again.");
    if (clean !== null && version <= clean)
      return setRefusal(`The bad data came after v${clean}. Give the first version that is right again.`);
    setRefusal(null);
    const repair = `${table_id}@v${version}`;
    void attempt(
      { ...fields, to: undefined, column: undefined, fixed_in: [repair] },
      addressWith({ fixed_in: unique([...fields.fixed_in, repair]), ...FIRST_PAGES }),
    );
  };
  return (
    <form
      className="try-fixed"
      onSubmit={(event) => {
        event.preventDefault();
        submit();
      }}
    >
      <span className="muted small">What if it is fixed in</span>
      <input
        inputMode="numeric"
        aria-label={`Version in which ${table_name} is fixed`}
        placeholder="Version"
        value={text}
        {...faultOf(id, fault)}
        onChange={(event) => setText(event.target.value)}
      />
      <button type="submit" className="button small" aria-label={`Try the fix of ${table_name}`}>
        Try
      </button>
      <FieldFault id={id} text={fault} />
    </form>
  );
}
