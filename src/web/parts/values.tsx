/** One look for each kind of value. Null is unknown, and is shown as that. */
import type { ReactNode } from "react";
import type { Certainty } from "../../core/claim.js";
import type { Int64 } from "../../core/json.js";
import { grouped } from "../../core/words.js";

export function Unknown({ children = "unknown" }: { children?: ReactNode }): ReactNode {
  return <span className="unknown">{children}</span>;
}

/** In UTC, so that people in one incident channel read the same time. */
export function Time({ at, seconds = false }: { at: string | null; seconds?: boolean }): ReactNode {
  if (at === null) return <Unknown />;
  return (
    <time dateTime={at} title={`${new Date(at).toLocaleString()} in your time zone`}>
      {at.slice(0, seconds ? 19 : 16).replace("T", " ")} <span className="muted">UTC</span>
    </time>
  );
}

export function Count({ value }: { value: Int64 | null }): ReactNode {
  return value === null ? <Unknown /> : <span className="number">{grouped(value)}</span>;
}

export type Tone = "plain" | "accent" | "good" | "warning" | "danger";

/** Its text carries the meaning, and the tone only repeats it. */
export function Badge({
  tone = "plain",
  title,
  children,
}: {
  tone?: Tone;
  title?: string;
  children: ReactNode;
}): ReactNode {
  return (
    <span className={`badge ${tone}`} title={title}>
      {children}
    </span>
  );
}

const CERTAINTY: Record<Certainty, string> = {
  exact: "What was read is on record.",
  inferred: "What was read is worked out, and not on record.",
  unknown: "Which version was read is unknown.",
};

/** Its border is drawn as the graph draws such an edge. */
export function CertaintyBadge({ certainty }: { certainty: Certainty }): ReactNode {
  return (
    <span className={`badge certainty-${certainty}`} title={CERTAINTY[certainty]}>
      {certainty === "unknown" ? "version unknown" : certainty}
    </span>
  );
}

export function Sql({ text }: { text: string }): ReactNode {
  return (
    <pre className="sql" tabIndex={0}>
      {text}
    </pre>
  );
}

/** Labelled values. One that is undefined does not apply, and is left out. */
export function Facts({ facts }: { facts: readonly (readonly [label: string, value: ReactNode])[] }): ReactNode {
  return (
    <dl className="facts">
      {facts.map(
        ([label, value]) =>
          value !== undefined && (
            <div key={label}>
              <dt>{label}</dt>
              <dd>{value ?? <Unknown />}</dd>
            </div>
          ),
      )}
    </dl>
  );
}
