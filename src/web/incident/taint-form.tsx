import { type ReactNode, useState } from "react";
import type { Description } from "../../questions/describe/types.js";
import { addressWith, go, useParameters } from "../address.js";
import { Link } from "../parts/link.js";
import { ColumnField } from "./fields.js";
import { NO_INCIDENT } from "./incident.js";

export function TaintForm({ table }: { table: Description }): ReactNode {
  const search = useParameters();
  const given = (name: string): string => search.get(name)?.replace(/^v(?=\d)/, "") ?? "";
  const [version, setVersion] = useState(given("version"));
  const [to, setTo] = useState(given("to"));
  const [column, setColumn] = useState(search.get("column") ?? "");
  const { first_version: first, latest_version: latest } = table;
  return (
    <form
      className="fields"
      aria-label="The bad write"
      onSubmit={(event) => {
        event.preventDefault();
        go(addressWith({ ...NO_INCIDENT, version, to, column }));
      }}
    >
      <label className="field">
        <span>Bad version</span>
        <input
          className="version-input"
          type="number"
          required
          min={0}
          max={latest ?? undefined}
          placeholder={latest === null ? "" : `${first ?? 0} to ${latest}`}
          value={version}
          onChange={(event) => setVersion(event.target.value)}
        />
      </label>
      <label className="field">
        <span>Through version</span>
        <input
          className="version-input"
          type="number"
          min={version || 0}
          max={latest ?? undefined}
          placeholder="Optional"
          value={to}
          onChange={(event) => setTo(event.target.value)}
        />
      </label>
      <ColumnField table={table} value={column} none="Every column" onChange={setColumn} />
      <button type="submit" className="button primary">
        Mark as bad
      </button>
      {search.has("version") && (
        <Link className="button" href={addressWith(NO_INCIDENT)}>
          Choose another
        </Link>
      )}
      <span className="muted form-note">Nothing is changed or recorded.</span>
    </form>
  );
}
