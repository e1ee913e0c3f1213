import type { ReactNode } from "react";
import { useParameters, useSubject } from "../address.js";
import { PageFrame } from "../parts/frame.js";
import { TableFrame } from "../table/table-frame.js";
import { incidentOf } from "./incident.js";
import "./incident.css";
import { Suspects } from "./suspects.js";
import { TaintForm } from "./taint-form.js";
import { TaintReport } from "./taint-report.js";

export function TaintPage(): ReactNode {
  const [subject, search] = [useSubject(), useParameters()];
  const byWriter = subject ? null : incidentOf(search, null);
  if (byWriter)
    return (
      <PageFrame title="Taint">
        <TaintReport incident={byWriter} />
      </PageFrame>
    );
  return (
    <TableFrame>
      {(_, table) => {
        const incident = incidentOf(search, table);
        return (
          <>
            <TaintForm key={`${table.table_id} ${incident?.title}`} table={table} />
            {incident ? <TaintReport incident={incident} /> : <Suspects table={table} />}
          </>
        );
      }}
    </TableFrame>
  );
}
