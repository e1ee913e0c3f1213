import type { ReactNode } from "react";
import { useParameters, useSubject } from "../address.js";
import { PageFrame } from "../parts/frame.js";
import { TableLink } from "../parts/link.js";
import { Answered, Empty } from "../parts/states.js";
import { useDescription } from "../table/description.js";
import { TableFrame } from "../table/table-frame.js";
import { incidentOf } from "./incident.js";
import "./incident.css";
import { Suspects } from "./suspects.js";
import { TaintForm } from "./taint-form.js";
import { TaintReport } from "./taint-report.js";

export function TaintPage(): ReactNode {
  const [subject, search] = [useSubject(), useParameters()];
  const described = useDescription(subject && { reference: subject.reference, version: null });
  const byWriter = subject ? null : incidentOf(search, null);
  if (byWriter)
    return (
      <PageFrame title="Taint">
        <TaintReport incident={byWriter} />
      </PageFrame>
    );
  return (
    <TableFrame>
      {() => (
        <Answered asked={described} what="the table">
          {(table) => {
            if (table.table_id === null) return <NoVersions name={table.table_name} />;
            const incident = incidentOf(search, table);
            return (
              <>
                <TaintForm key={`${table.table_id} ${incident?.title}`} table={table} />
                {incident ? <TaintReport incident={incident} /> : <Suspects table={table} />}
              </>
            );
          }}
        </Answered>
      )}
    </TableFrame>
  );
}

function NoVersions({ name }: { name: string }): ReactNode {
  return (
    <Empty title="This is not a crawled table, so it has no versions to mark.">
      Start from one of the tables that it reads, which{" "}
      <TableLink name={name} id={null}>
        its lineage
      </TableLink>{" "}
      shows.
    </Empty>
  );
}
