import type { ChangeEvent, ReactNode } from "react";
import { type ChangeRequestRow, describeChange, OPEN_STATES } from "../../changes/types.js";
import type { Part } from "../../core/paging.js";
import type { ChangeKind } from "../../questions/impact/types.js";
import { addressOf, go } from "../address.js";
import { Card } from "../parts/frame.js";
import { Link } from "../parts/link.js";
import { Sentence } from "../parts/states.js";
import { useAnswer } from "../requests.js";
import { useDraft } from "./drafts.js";
import { StateBadge } from "./state-badge.js";
import { Refusal, Restored, useStep, useWriter } from "./writing.js";

const NEEDS: Partial<Record<ChangeKind, readonly (readonly [name: string, label: string, example?: string])[]>> = {
  "add-column": [
    ["column", "New column"],
    ["type", "Type", "DECIMAL(12,2)"],
  ],
  "alter-column": [["type", "New type", "BIGINT"]],
  "rename-column": [["new_name", "New name"]],
};

/** `crypto.randomUUID` is missing over plain HTTP. */
const newKey = (): string => crypto.getRandomValues(new Uint32Array(4)).join("-");

interface Wanted {
  readonly tableId: number;
  readonly change: ChangeKind;
  readonly column: string;
}

/** It stands under the change's impact, so nobody asks without having seen that. */
export function RequestForm({ tableId, change, column }: Wanted): ReactNode {
  const [writer, step] = [useWriter(), useStep()];
  const draft = useDraft(writer.name ?? "", tableId, change, column);
  const typed = (name: string) => ({
    name,
    value: draft.fields[name] ?? "",
    onChange: (event: ChangeEvent<HTMLInputElement | HTMLTextAreaElement>) =>
      draft.change({ [name]: event.target.value }),
  });
  const create = (): void => {
    // The key stays with the draft, so that no click, reload or restart can send the same draft under another.
    const fields = draft.change({ idempotency_key: draft.stored()["idempotency_key"] ?? newKey() });
    step.mutate(
      {
        path: "api/v1/changes",
        body: { table: String(tableId), change, column: column || undefined, ...fields },
        onTaken: () => draft.clear(),
      },
      {
        onSuccess: ({ id }) => go(addressOf("changes", { request: id })),
        // The key made a request from an earlier wording. Whoever sends again after hearing that wants a second one.
        onError: ({ code }) => code === "step-refused" && draft.change({ idempotency_key: undefined }),
      },
    );
  };
  return (
    <Card title="Request this change">
      <OpenRequests tableId={tableId} change={change} column={column} />
      {writer.name === null ? (
        <p className="muted">
          <Sentence text={writer.why} />
        </p>
      ) : (
        <form
          className="change-form"
          onSubmit={(event) => {
            event.preventDefault();
            create();
          }}
        >
          {NEEDS[change] && (
            <div className="fields">
              {NEEDS[change].map(([name, label, example]) => (
                <label key={name} className="field">
                  <span>{label}</span>
                  <input {...typed(name)} placeholder={example} required spellCheck={false} />
                </label>
              ))}
            </div>
          )}
          <label className="field">
            <span>Why is it wanted?</span>
            <textarea {...typed("description")} rows={2} required />
          </label>
          <Restored draft={draft} />
          <Refusal failure={step.error} isKept />
          <div className="row">
            <button type="submit" className="button primary" disabled={step.isPending}>
              Create the request
            </button>
            <span className="muted">
              In the name of <bdi>{writer.name}</bdi>. Someone else must approve it.
            </span>
          </div>
        </form>
      )}
    </Card>
  );
}

/** A colleague may have asked already, and so may a try whose reply was lost. */
function OpenRequests({ tableId, change, column }: Wanted): ReactNode {
  const { data } = useAnswer<Part<ChangeRequestRow>>("api/v1/changes", { table: tableId, state: OPEN_STATES });
  return data?.rows
    .filter(
      (row) => row.change === change && (column === "" || row.column_name?.toLowerCase() === column.toLowerCase()),
    )
    .map((row) => (
      <p key={row.id} className="prose">
        <StateBadge state={row.state} /> <bdi>{row.requested_by}</bdi> has already asked to {describeChange(row)}, in{" "}
        <Link className="name request-id" href={addressOf("changes", { request: row.id })}>
          {row.id}
        </Link>
        .
      </p>
    ));
}
