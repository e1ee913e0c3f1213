import type { ReactNode } from "react";
import type { ChangeKind } from "../../questions/impact/types.js";
import { addressOf, go } from "../address.js";
import { Card } from "../parts/frame.js";
import { Sentence } from "../parts/states.js";
import { Refusal, useStep, useWriter } from "./writing.js";

const NEEDS: Partial<Record<ChangeKind, readonly (readonly [name: string, label: string, example?: string])[]>> = {
  "add-column": [
    ["column", "New column"],
    ["type", "Type", "DECIMAL(12,2)"],
  ],
  "alter-column": [["type", "New type", "BIGINT"]],
  "rename-column": [["new_name", "New name"]],
};

/** It stands under the change's impact, so nobody asks without having seen that. */
export function RequestForm({
  tableId,
  change,
  column,
}: {
  tableId: number;
  change: ChangeKind;
  column: string;
}): ReactNode {
  const [writer, step] = [useWriter(), useStep()];
  return (
    <Card title="Request this change">
      {writer.name === null ? (
        <p className="muted">
          <Sentence text={writer.why} />
        </p>
      ) : (
        <form
          className="change-form"
          onSubmit={(event) => {
            event.preventDefault();
            const body = {
              table: String(tableId),
              change,
              column: column || undefined,
              ...Object.fromEntries(new FormData(event.currentTarget)),
            };
            step.mutate(["api/v1/changes", body], { onSuccess: ({ id }) => go(addressOf("changes", { request: id })) });
          }}
        >
          {NEEDS[change] && (
            <div className="fields">
              {NEEDS[change].map(([name, label, example]) => (
                <label key={name} className="field">
                  <span>{label}</span>
                  <input name={name} placeholder={example} required spellCheck={false} />
                </label>
              ))}
            </div>
          )}
          <label className="field">
            <span>Why is it wanted?</span>
            <textarea name="description" rows={2} required />
          </label>
          <Refusal failure={step.error} />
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
