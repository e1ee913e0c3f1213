import { type ReactNode, useState } from "react";
import { type ChangeRequest, nextStep, OPEN_STATES, sameName } from "../../changes/types.js";
import { Card } from "../parts/frame.js";
import { Sentence } from "../parts/states.js";
import { Refusal, useStep, useWriter } from "./writing.js";

export function Decision({ request }: { request: ChangeRequest }): ReactNode {
  const { id, state, events, requested_by } = request;
  const [writer, step] = [useWriter(), useStep()];
  const [reason, setReason] = useState("");
  // The page follows each publish, so an analysis can be replaced while someone reads it.
  const analysis = events.findLast(({ event }) => event === "analyzed")?.sequence;
  const [read, setRead] = useState(analysis);
  if (state === "completed") return null;

  const isOpen = OPEN_STATES.includes(state);
  const isOwn = sameName(writer.name ?? "", requested_by);
  const button = (name: string, label: string, isMain: boolean, isBarred = false): ReactNode => (
    <button
      type="button"
      className={isMain ? "button primary" : "button"}
      disabled={step.isPending || isBarred}
      onClick={() =>
        step.mutate([`api/v1/changes/${name}`, { id, reason, steps: events.length }], {
          onSuccess(after) {
            setReason("");
            setRead(after.events.findLast(({ event }) => event === "analyzed")?.sequence);
          },
        })
      }
    >
      {label}
    </button>
  );
  const isUnread = state === "analyzed" && read !== analysis;
  return (
    <Card title="Next step">
      {(writer.name === null || !isOpen || state === "approved") && (
        <p>
          <Sentence text={nextStep(request)} />
        </p>
      )}
      {isOpen && writer.name === null && (
        <p className="muted">
          <Sentence text={writer.why} />
        </p>
      )}
      {isOpen && writer.name !== null && (
        <div className="change-form">
          <label className="field">
            <span>Reason, kept with the step</span>
            <textarea rows={2} value={reason} onChange={(event) => setReason(event.target.value)} />
          </label>
          {isUnread && !isOwn && (
            <label className="row">
              <input type="checkbox" onChange={() => setRead(analysis)} /> It was analyzed since you opened it. I have
              read the new report.
            </label>
          )}
          <div className="row">
            {state === "analyzed" && button("approve", "Approve", true, isOwn || isUnread)}
            {state !== "approved" &&
              button("analyze", state === "analyzed" ? "Analyze again" : "Analyze", state !== "analyzed")}
            {button("reject", isOwn ? "Withdraw" : "Reject", false)}
          </div>
          {state === "analyzed" && isOwn && (
            <p className="muted">This is your own request, so someone else must approve it.</p>
          )}
        </div>
      )}
      <Refusal failure={step.error} />
    </Card>
  );
}
