import { type AriaAttributes, type ReactNode, useEffect } from "react";
import { type Place, placeAmong } from "../../core/paging.js";
import { grouped } from "../../core/words.js";
import type { Description } from "../../questions/describe/types.js";
import { addressWith, go, useParameters } from "../address.js";
import { firstPage, useOffset } from "../parts/pager.js";
import { useDescription } from "../table/description.js";

interface ColumnFieldProps {
  readonly label?: string;
  readonly table: Description;
  /** The version whose columns are offered, since a name is read at that version. Null is the newest. */
  readonly version?: number | null;
  readonly value: string;
  /** What choosing no column means. */
  readonly none: string;
  /** What ties it to a fault. */
  readonly marks?: AriaAttributes;
  readonly onChange: (column: string) => void;
}

export function ColumnField({
  label = "Column",
  table,
  version = null,
  value,
  none,
  marks,
  onChange,
}: ColumnFieldProps): ReactNode {
  const then = useDescription(
    version === null ? null : { reference: String(table.table_id), version: String(version) },
  );
  const names = (then.data?.columns ?? table.columns)?.map((column) => column.column_name);
  return (
    <label className="field">
      <span>{label}</span>
      {names ? (
        <select
          aria-label={label}
          {...marks}
          className="column-choice"
          value={value}
          onChange={(event) => onChange(event.target.value)}
        >
          <option value="">{none}</option>
          {(value === "" || names.includes(value) ? names : [value, ...names]).map((name) => (
            <option key={name} value={name}>
              {name}
            </option>
          ))}
        </select>
      ) : (
        <input
          {...marks}
          key={value}
          defaultValue={value}
          placeholder="Its schema is unknown"
          onBlur={(event) => event.target.value !== value && onChange(event.target.value)}
          onKeyDown={(event) => event.key === "Enter" && event.currentTarget.blur()}
        />
      )}
    </label>
  );
}

interface TalliesProps {
  readonly label: string;
  /** Where the address holds the choice. */
  readonly parameter: string;
  readonly choices: readonly { readonly value: string; readonly words: string; readonly count: number }[];
}

/** Counts that also narrow the list below them. */
export function Tallies({ label, parameter, choices }: TalliesProps): ReactNode {
  const chosen = useParameters().get(parameter);
  return (
    <div className="tallies" role="group" aria-label={label}>
      {choices.map(({ value, words, count }) => (
        <button
          key={value}
          type="button"
          className="button tally"
          aria-pressed={value === chosen}
          disabled={count === 0 && value !== chosen}
          onClick={() => go(addressWith({ [parameter]: value === chosen ? null : value, ...firstPage() }))}
        >
          {words.replace(/^./, (first) => first.toUpperCase())} <strong>{grouped(count)}</strong>
        </button>
      ))}
    </div>
  );
}

/** Writes a default into the address, where it could be another next week. Null writes nothing. */
export function usePinned(parameter: string, value: string | null | undefined): void {
  const isMissing = !useParameters().get(parameter);
  useEffect(() => {
    if (isMissing && value) go(addressWith({ [parameter]: value }), { replace: true });
  }, [isMissing, parameter, value]);
}

/** The page that the address asks for, of a list that the browser has whole. `keys` has one for each row. */
export function usePlace(keys: readonly string[], limit: number): Place {
  return placeAmong(keys, { limit, offset: useOffset(), start: useParameters().get("start") ?? undefined });
}
