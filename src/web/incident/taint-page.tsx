import { type ReactNode, useEffect } from "react";
import type { Description } from "../../questions/describe/types.js";
import type { CheckedIncident, IncidentFields, KnownVersions } from "../../questions/overview/types.js";
import { useParameters, useSubject } from "../address.js";
import { Card, PageFrame } from "../parts/frame.js";
import { Answered } from "../parts/states.js";
import { FieldFault } from "../parts/version-field.js";
import { useAnswer } from "../requests.js";
import { TableFrame } from "../table/table-frame.js";
import { fieldsOf, incidentOf } from "./incident.js";
import "./incident.css";
import { RecentVersions } from "./recent-versions.js";
import { Suspects } from "./suspects.js";
import { TaintForm } from "./taint-form.js";
import { TaintReport } from "./taint-report.js";

export function TaintPage(): ReactNode {
  const [subject, search] = [useSubject(), useParameters()];
  const byWriter = subject ? null : fieldsOf(search, null);
  // A version is marked far down one page, and its report begins at the top of the same.
  const view = JSON.stringify(["id", "version", "seen"].map((name) => search.get(name)));
  useEffect(() => {
    document.querySelector("main")?.scrollTo(0, 0);
  }, [view]);
  if (byWriter)
    return (
      <PageFrame title="Taint">
        <Marked fields={byWriter} table={null} />
      </PageFrame>
    );
  return (
    <TableFrame>
      {(_, table, known) => {
        const fields = fieldsOf(search, table);
        return fields ? <Marked fields={fields} table={table} /> : <Unmarked table={table} known={known} />;
      }}
    </TableFrame>
  );
}

function Unmarked({ table, known }: { table: Description; known: KnownVersions }): ReactNode {
  return (
    <>
      <Suspects key={table.table_id} table={table} known={known} />
      <Card title="Or mark the bad write yourself">
        <TaintForm key={table.table_id} table={table} faults={[]} />
        <RecentVersions table={table} />
      </Card>
    </>
  );
}

function Marked({ fields, table }: { fields: IncidentFields; table: Description | null }): ReactNode {
  const asked = useAnswer<CheckedIncident>("page/incident", { ...fields });
  const faults = asked.data?.faults.filter(({ field }) => field !== "fixed_in") ?? [];
  return (
    <>
      {table ? (
        <TaintForm key={JSON.stringify({ ...fields, fixed_in: [] })} table={table} marked={fields} faults={faults} />
      ) : (
        faults.map(({ field, text }) => <FieldFault key={field} text={text} />)
      )}
      <Answered asked={asked} what="where the bad data went">
        {(checked) => {
          const incident = incidentOf(fields, table, checked);
          return incident ? (
            <TaintReport incident={incident} fields={fields} checked={checked} />
          ) : (
            table && (
              <Card title="Versions that can be marked">
                <RecentVersions table={table} />
              </Card>
            )
          );
        }}
      </Answered>
    </>
  );
}
