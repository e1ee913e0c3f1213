import { type ReactNode, useState } from "react";
import { unique } from "../../core/collections.js";
import { grouped } from "../../core/words.js";
import type { RepairStep } from "../../questions/taint/types.js";
import { NO_CLEAN_VERSION, RESTORE_WORDS, UNNAMED_WRITES } from "../../questions/taint/words.js";
import { addressWith, go } from "../address.js";
import { TableLink, VersionLink } from "../parts/link.js";
import { List, useOffset } from "../parts/list.js";
import { Badge, Unknown } from "../parts/values.js";
import { JobLink, Owner } from "./cells.js";

const TONES = { yes: "good", no: "danger", unknown: "warning" } as const;
const JOBS_SHOWN = 4;

export function RepairPlan({
  steps,
  fixedIn,
}: {
  steps: readonly RepairStep[];
  fixedIn: readonly string[];
}): ReactNode {
  const offset = useOffset("plan");
  return (
    <List
      label="Repair plan"
      rows={steps}
      columns={[
        {
          title: "Step",
          cell: (step) => <span className="step-number">{grouped(offset + steps.indexOf(step) + 1)}</span>,
        },
        { title: "Table", cell: (step) => <TableLink name={step.table_name} id={step.table_id} /> },
        { title: "Owner", cell: (step) => <Owner owner={step.owner} /> },
        { title: "Last clean version", cell: (step) => <LastClean {...step} /> },
        { title: "Then rerun", cell: (step) => <Rerun {...step} /> },
        {
          title: "What if it is fixed in",
          cell: (step) => <TryFixed key={step.table_id} step={step} fixedIn={fixedIn} />,
        },
      ]}
    />
  );
}

function LastClean({
  table_name,
  table_id,
  last_clean_version: clean,
  can_restore,
  restore_note,
}: RepairStep): ReactNode {
  if (clean === null) return NO_CLEAN_VERSION;
  return (
    <>
      <VersionLink name={table_name} id={table_id} version={clean} />{" "}
      <Badge tone={TONES[can_restore]}>{RESTORE_WORDS[can_restore]}</Badge>
      <p className="cell-note">{restore_note}</p>
    </>
  );
}

function Rerun({ jobs, has_unnamed_writes, last_clean_version: clean }: RepairStep): ReactNode {
  const lines = (some: readonly string[]): ReactNode =>
    some.map((job) => (
      <p key={job}>
        <JobLink job={job} />
      </p>
    ));
  return (
    <>
      {lines(jobs.slice(0, JOBS_SHOWN))}
      {jobs.length > JOBS_SHOWN && (
        <details>
          <summary>{grouped(jobs.length - JOBS_SHOWN)} more</summary>
          {lines(jobs.slice(JOBS_SHOWN))}
        </details>
      )}
      {has_unnamed_writes ? <p>{UNNAMED_WRITES}</p> : jobs.length === 0 && <Unknown />}
      {clean !== null && <p className="cell-note">for every write from v{clean + 1} on</p>}
    </>
  );
}

function TryFixed({ step, fixedIn }: { step: RepairStep; fixedIn: readonly string[] }): ReactNode {
  const [version, setVersion] = useState("");
  return (
    <form
      className="try-fixed"
      onSubmit={(event) => {
        event.preventDefault();
        go(addressWith({ fixed_in: unique([...fixedIn, `${step.table_name}@v${version}`]), plan: null, lanes: null }));
      }}
    >
      <input
        type="number"
        required
        min={(step.last_clean_version ?? -1) + 1}
        aria-label={`Version in which ${step.table_name} is fixed`}
        placeholder="Version"
        value={version}
        onChange={(event) => setVersion(event.target.value)}
      />
      <button type="submit" className="button small" aria-label={`Try the fix of ${step.table_name}`}>
        Try
      </button>
    </form>
  );
}
