import { type ReactNode, useId, useState } from "react";
import type { Description } from "../../questions/describe/types.js";
import type { IncidentFault, IncidentFields } from "../../questions/overview/types.js";
import { addressWith, useParameters, versionNumber } from "../address.js";
import { Link } from "../parts/link.js";
import { FieldFault, faultOf } from "../parts/version-field.js";
import { ColumnField } from "./fields.js";
import { NO_INCIDENT } from "./incident.js";
import { useAttempt } from "./use-attempt.js";

const LABELS = { version: "Bad version", to: "Through version", column: "Bad column" } as const;

interface TaintFormProps {
  readonly table: Description;
  readonly marked?: IncidentFields;
  /** Those of the values in the address. */
  readonly faults: readonly IncidentFault[];
}

export function TaintForm({ table, marked, faults: given }: TaintFormProps): ReactNode {
  const { version = "", to = "", column = "" } = marked ?? {};
  const [values, setValues] = useState({ version: bare(version), to: bare(to), column });
  const { faults, attempt } = useAttempt();
  const seen = useParameters().get("seen") || to || version;
  const id = useId();
  const textOf = (field: string): string | undefined => (faults ?? given).find((fault) => fault.field === field)?.text;
  const { first_version: first, latest_version: latest } = table;
  const input = (field: "version" | "to", placeholder: string): ReactNode => (
    <label className="field">
      <span>{LABELS[field]}</span>
      <input
        className="version-input"
        inputMode="numeric"
        required={field === "version"}
        placeholder={placeholder}
        value={values[field]}
        {...faultOf(id + field, textOf(field))}
        onChange={(event) => setValues({ ...values, [field]: event.target.value })}
      />
    </label>
  );
  return (
    <form
      className="fields"
      aria-label="The bad write"
      onSubmit={(event) => {
        event.preventDefault();
        const chosen = { version: bare(values.version), to: bare(values.to), column: values.column };
        void attempt(
          { ...chosen, table: String(table.table_id), fixed_in: [] },
          addressWith({ ...NO_INCIDENT, ...chosen }),
        );
      }}
    >
      {input("version", latest === null ? "" : `${first ?? 0} to ${latest}`)}
      {input("to", "Optional")}
      <ColumnField
        label={LABELS.column}
        table={table}
        version={versionNumber(version || seen)}
        value={values.column}
        none="Every column"
        marks={faultOf(`${id}column`, textOf("column"))}
        onChange={(name) => setValues({ ...values, column: name })}
      />
      <button type="submit" className="button primary">
        Mark as bad
      </button>
      {marked && (
        <Link className="button" href={addressWith({ ...NO_INCIDENT, seen })}>
          See the suspects
        </Link>
      )}
      <span className="muted form-note">Nothing is changed or recorded.</span>
      {Object.entries(LABELS).map(([field, label]) => {
        const text = textOf(field);
        const isLeftOut = field !== "version" && given.some((fault) => fault.field === field);
        const outcome = isLeftOut ? " The report below goes without it." : "";
        return <FieldFault key={field} id={id + field} text={text && `${label}: ${text}${outcome}`} />;
      })}
    </form>
  );
}

function bare(version: string): string {
  return version.trim().replace(/^v(?=\d)/i, "");
}
