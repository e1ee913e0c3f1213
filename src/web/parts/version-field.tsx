import { type ReactNode, useEffect, useRef } from "react";

interface VersionFieldProps {
  readonly label: string;
  readonly value: string | null;
  /** Only a screen reader gets the label. */
  readonly isBare?: boolean;
  readonly onChoose: (version: string) => void;
}

/** A typed number, since a stream's table has too many versions for a menu. */
export function VersionField({ label, value, isBare = false, onChoose }: VersionFieldProps): ReactNode {
  const field = useRef<HTMLInputElement>(null);
  const reset = (): void => {
    if (field.current) field.current.value = value ?? "";
  };
  useEffect(reset, [value]);
  const choose = (input: HTMLInputElement): void => {
    const version = input.value.trim().replace(/^v/i, "");
    if (version === "" || version === value?.replace(/^v/i, "") || !input.reportValidity()) return;
    // The choice may lead to the version that is shown already, and then no new value comes.
    reset();
    onChoose(version);
  };
  return (
    <label className="version-field">
      <span className={isBare ? "unseen" : "muted small"}>{label}</span>
      <input
        inputMode="numeric"
        pattern="\s*[vV]?\d{1,15}\s*"
        title="A version's number. Press Enter to go there."
        style={{ width: `calc(${Math.max(4, value?.length ?? 6)}ch + 26px)` }}
        ref={field}
        onFocus={(event) => event.target.select()}
        onKeyDown={(event) => event.key === "Enter" && choose(event.currentTarget)}
        onBlur={({ currentTarget: input }) => {
          if (value !== null && input.validity.valid) choose(input);
          reset();
        }}
      />
    </label>
  );
}
