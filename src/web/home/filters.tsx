/** Fields whose values the address holds. A change goes back to the first page. */
import { type ReactNode, useEffect, useState } from "react";
import { secondsIn } from "../../core/duration.js";
import { DAY } from "../../core/time.js";
import { grouped } from "../../core/words.js";
import { addressWith, go, useParameters } from "../address.js";
import { firstPage } from "../parts/pager.js";
import type { Asked } from "../requests.js";

const PAUSE_MS = 250;

interface FilterProps {
  readonly label: string;
  readonly parameter: string;
  /** The parameter that holds the page of the list that it filters. */
  readonly offset?: string;
}

/** With `isBare`, the label is in the field and not above it. */
export function TextFilter({
  label,
  parameter,
  placeholder,
  offset,
  isBare = false,
}: FilterProps & { placeholder?: string; isBare?: boolean }): ReactNode {
  const value = useParameters().get(parameter) ?? "";
  const [draft, setDraft] = useState<string | null>(null);
  // The address gets no outer spaces, but the field keeps them, since another word may follow.
  const [typed, setTyped] = useState("");
  useEffect(() => {
    if (draft === null) return undefined;
    const timer = setTimeout(() => {
      go(addressWith({ [parameter]: draft.trim(), ...firstPage(offset) }), { replace: true });
      setTyped(draft);
      setDraft(null);
    }, PAUSE_MS);
    return () => clearTimeout(timer);
  }, [draft, parameter, offset]);
  return (
    <label className="field">
      <span className={isBare ? "unseen" : undefined}>{label}</span>
      <input
        type="search"
        value={draft ?? (typed.trim() === value ? typed : value)}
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
  offset,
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
        onChange={(event) => go(addressWith({ [parameter]: event.target.value, ...firstPage(offset) }))}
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

/** While the answer to a changed filter is awaited, the list still has the rows from before, and this says so. */
export function Found({ asked }: { asked: Asked<{ total: number }> }): ReactNode {
  return (
    <span className="muted filters-count" role="status" data-stale={asked.isPlaceholderData || undefined}>
      {asked.isPlaceholderData ? "Looking…" : asked.data && `${grouped(asked.data.total)} found`}
    </span>
  );
}

const AGES = [
  [DAY / 24, "An hour ago"],
  [DAY, "A day ago"],
  [7 * DAY, "A week ago"],
  [30 * DAY, "30 days ago"],
] as const;

const timeBefore = (age: number): string => `${new Date(Math.max(0, Date.now() - age)).toISOString().slice(0, 16)}Z`;

/** The address gets a time and not an age, so that a pasted link starts at the same row next week. */
export function SinceFilter({ label, parameter, offset }: FilterProps): ReactNode {
  const since = useParameters().get(parameter);
  // An older link, or a typed one, may hold an age.
  useEffect(() => {
    const seconds = since !== null && /[a-z]$/i.test(since) ? secondsIn(since) : null;
    if (seconds !== null) go(addressWith({ [parameter]: timeBefore(seconds * 1000) }), { replace: true });
  }, [since, parameter]);
  const chosen = since ? [[since, since.replace(/T(.+)Z$/, " $1 UTC")] as const] : [];
  const others = AGES.map(([age, title]) => [timeBefore(age), title] as const).filter(([time]) => time !== since);
  return (
    <ChoiceFilter
      label={label}
      parameter={parameter}
      offset={offset}
      choices={[["", "Any time"], ...chosen, ...others]}
    />
  );
}
