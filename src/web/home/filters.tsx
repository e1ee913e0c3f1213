/** Fields whose values the address holds. A change goes back to the first page. */
import { type ReactNode, useEffect, useState } from "react";
import { addressWith, go, useParameters } from "../address.js";

const PAUSE_MS = 250;

interface FilterProps {
  readonly label: string;
  readonly parameter: string;
}

/** With `isBare`, the label is in the field and not above it. `offset` names the parameter that holds the page. */
export function TextFilter({
  label,
  parameter,
  placeholder,
  offset = "offset",
  isBare = false,
}: FilterProps & { placeholder?: string; offset?: string; isBare?: boolean }): ReactNode {
  const value = useParameters().get(parameter) ?? "";
  const [draft, setDraft] = useState<string | null>(null);
  useEffect(() => {
    if (draft === null) return undefined;
    const timer = setTimeout(() => {
      go(addressWith({ [parameter]: draft, [offset]: null }), { replace: true });
      setDraft(null);
    }, PAUSE_MS);
    return () => clearTimeout(timer);
  }, [draft, parameter, offset]);
  return (
    <label className="field">
      <span className={isBare ? "unseen" : undefined}>{label}</span>
      <input
        type="search"
        value={draft ?? value}
        placeholder={isBare ? label : placeholder}
        maxLength={200}
        spellCheck={false}
        onChange={(event) => setDraft(event.target.value)}
      />
    </label>
  );
}

/** The first choice is the default. A value that only the address has is offered too. */
export function ChoiceFilter({
  label,
  parameter,
  choices,
}: FilterProps & { choices: readonly (readonly [value: string, title: string])[] }): ReactNode {
  const value = useParameters().get(parameter) ?? choices[0]?.[0] ?? "";
  const all = choices.some(([each]) => each === value) ? choices : [...choices, [value, value] as const];
  return (
    <label className="field">
      <span>{label}</span>
      <select
        aria-label={label}
        value={value}
        onChange={(event) => go(addressWith({ [parameter]: event.target.value, offset: null }))}
      >
        {all.map(([each, title]) => (
          <option key={each} value={each}>
            {title}
          </option>
        ))}
      </select>
    </label>
  );
}
