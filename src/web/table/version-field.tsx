import { type ReactNode, useEffect, useRef } from "react";

interface VersionFieldProps {
  readonly label: string;
  readonly value: string | null;
  readonly onChoose: (version: string) => void;
}

/** A typed number, since a stream's table has too many versions for a menu. */
export function VersionField({ label, value, onChoose }: VersionFieldProps): ReactNode {
  const field = useRef<HTMLInputElement>(null);
  useEffect(() => {
    if (field.current) field.current.value = value ?? "";
  }, [value]);
  const choose = (input: HTMLInputElement): void => {
    const version = input.value.trim().replace(/^v/i, "");
    if (version !== "" && version !== value && input.reportValidity()) onChoose(version);
  };
  return (
    <label className="version-field">
      <span className="muted small">{label}</span>
      <input
        inputMode="numeric"
        pattern="\s*[vV]?\d{1,15}\s*"
        title="A version's number. Press Enter to go there."
        ref={field}
        onKeyDown={(event) => event.key === "Enter" && choose(event.currentTarget)}
        onBlur={(event) => value !== null && event.currentTarget.validity.valid && choose(event.currentTarget)}
      />
    </label>
  );
}
