import { type ReactNode, useEffect, useId, useRef, useState } from "react";
import { Sentence } from "./states.js";
import "./version-field.css";

interface VersionFieldProps {
  readonly label: string;
  readonly value: string | null;
  /** Only a screen reader gets the label. */
  readonly isBare?: boolean;
  /** What no version means, where that may be chosen. It is then chosen as empty text. */
  readonly none?: string;
  /** Says why a version cannot be chosen, or gives null. */
  readonly check?: (version: string) => string | null;
  readonly onChoose: (version: string) => void;
}

/** A typed number, since a stream's table has too many versions for a menu. */
export function VersionField({ label, value, isBare = false, none, check, onChoose }: VersionFieldProps): ReactNode {
  const field = useRef<HTMLInputElement>(null);
  const faultId = useId();
  const [refusal, setRefusal] = useState<string | null>(null);
  const reset = (): void => {
    if (field.current) field.current.value = value ?? "";
    setRefusal(null);
  };
  useEffect(reset, [value]);
  const choose = (input: HTMLInputElement): void => {
    const version = input.value.trim().replace(/^v/i, "");
    if (version === "" && none !== undefined && value !== null) return onChoose("");
    if (version === "" || version === value?.replace(/^v/i, "")) return reset();
    const why = /^\d{1,15}$/.test(version) ? check?.(version) : "Write a version's number, such as 2.";
    if (why) return setRefusal(why);
    // The choice may lead to the version that is shown already, and then no new value comes.
    reset();
    onChoose(version);
  };
  const fault = refusal ?? (value === null ? null : check?.(value));
  return (
    <span className="checked-field">
      <label className="version-field">
        <span className={isBare ? "unseen" : "muted small"}>{label}</span>
        <input
          inputMode="numeric"
          placeholder={none}
          enterKeyHint="go"
          title="A version's number. Press Enter to go there."
          style={{ width: `calc(${Math.min(16, Math.max(4, value?.length ?? 6))}ch + 26px)` }}
          ref={field}
          {...faultOf(faultId, fault)}
          onFocus={(event) => event.target.select()}
          onKeyDown={(event) => {
            if (event.key === "Enter") choose(event.currentTarget);
            else if (event.key === "Escape") reset();
          }}
          // A phone's number pad may have no Enter.
          onBlur={(event) => choose(event.currentTarget)}
        />
      </label>
      <FieldFault id={faultId} text={fault} />
    </span>
  );
}

/** Ties a field to its `FieldFault`. */
export function faultOf(
  id: string,
  text: string | null | undefined,
): { "aria-invalid"?: true; "aria-describedby"?: string } {
  return text ? { "aria-invalid": true, "aria-describedby": id } : {};
}

/** What is wrong with a field's value. It stands beside the field, and the page keeps what it showed. */
export function FieldFault({ id, text }: { id?: string; text: string | null | undefined }): ReactNode {
  return (
    text && (
      <span id={id} className="field-fault" role="alert">
        <Sentence text={text} />
      </span>
    )
  );
}
