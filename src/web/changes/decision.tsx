import { type MouseEvent, type ReactNode, useEffect, useState } from "react";
import { type ChangeRequest, nextStep, obstacleText, OPEN_STATES, sameName } from "../../changes/types.js";
import { Card } from "../parts/frame.js";
import { Sentence } from "../parts/states.js";
import { useDraft } from "./drafts.js";
import { Refusal, Restored, useStep, useWriter } from "./writing.js";

const EVENTS = { analyze: "analyzed", approve: "approved", reject: "rejected" } as const;
type StepName = keyof typeof EVENTS;

const newestAnalysis = ({ events }: ChangeRequest): number | undefined =>
  events.findLast(({ event }) => event === "analyzed")?.sequence;

/** The second click of a double click would land on whatever has taken the button's place. */
const once = (act: () => void) => (event: MouseEvent) => event.detail <= 1 && act();

export function Decision({ request }: { request: ChangeRequest }): ReactNode {
  const { id, state, obstacle, events, requested_by } = request;
  const [writer, step] = [useWriter(), useStep()];
  const draft = useDraft(writer.name ?? "", id);
  const { reason = "" } = draft.fields;
  // The page follows each publish, so an analysis can be replaced while someone reads it.
  const analysis = newestAnalysis(request);
  const [read, setRead] = useState(analysis);
  const [isAsking, setAsking] = useState(false);
  const [sent, setSent] = useState<{ name: StepName; steps: number; reason: string } | null>(null);

  // A step whose reply was lost shows in the history all the same. With other words, it came from another tab.
  const isMine = (at: number, name: StepName, words: string): boolean =>
    events[at]?.actor === writer.name &&
    events[at].event === EVENTS[name] &&
    (name === "analyze" || (events[at].reason ?? "") === words.trim());
  const gotThrough = sent !== null && isMine(sent.steps, sent.name, sent.reason);
  const sentAt = Number(draft.fields["sentAt"]);
  const isSaved = isMine(sentAt, "approve", reason) || isMine(sentAt, "reject", reason);
  useEffect(() => {
    if (isSaved) draft.clear();
  });

  const isOpen = OPEN_STATES.includes(state);
  if (state === "completed" && reason === "") return null;
  const isOwn = sameName(writer.name ?? "", requested_by);
  const take = (name: StepName): void => {
    // An analysis is kept with its result. The reason is for a decision, and waits for one.
    const isDecision = name !== "analyze";
    if (isDecision && reason !== "") draft.change({ sentAt: String(events.length) });
    setSent({ name, steps: events.length, reason });
    step.mutate({
      path: `api/v1/changes/${name}`,
      body: { id, reason: isDecision ? reason : undefined, steps: events.length },
      onTaken(after) {
        if (isDecision) draft.clear();
        setRead(newestAnalysis(after));
      },
    });
  };
  const button = (label: string, look: string, act: () => void, isBarred = false): ReactNode => (
    <button type="button" className={`button ${look}`} disabled={step.isPending || isBarred} onClick={once(act)}>
      {label}
    </button>
  );
  const mayApprove = state === "analyzed" && obstacle === null;
  const mayAnalyze = state !== "approved" && obstacle === null;
  const isUnread = mayApprove && read !== analysis;
  const close = isOwn ? "Withdraw" : "Reject";
  return (
    <Card title="Next step">
      {obstacle !== null && <p className="notice">{obstacleText(obstacle)}</p>}
      {(writer.name === null || !isOpen || (state === "approved" && obstacle === null)) && (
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
            <span>Reason, kept with your decision</span>
            <textarea
              rows={2}
              value={reason}
              onChange={(event) => draft.change({ reason: event.target.value, sentAt: undefined })}
            />
          </label>
          <Restored draft={draft} />
          {isUnread && !isOwn && (
            <label className="row">
              <input type="checkbox" onChange={() => setRead(analysis)} /> It was analyzed since you opened it. I have
              read the new report.
            </label>
          )}
          {isAsking ? (
            <div
              className="confirmation"
              role="alertdialog"
              aria-label={`${close} ${id}?`}
              onKeyDown={(event) => event.key === "Escape" && setAsking(false)}
            >
              <p>
                <strong>
                  {close} {id}?
                </strong>{" "}
                That is final. Trying again takes a new request.
              </p>
              <div className="row">
                {button(`Yes, ${close.toLowerCase()} it`, "danger", () => take("reject"))}
                <button
                  type="button"
                  className="button"
                  autoFocus
                  disabled={step.isPending}
                  onClick={once(() => setAsking(false))}
                >
                  Cancel
                </button>
              </div>
            </div>
          ) : (
            <div className="row">
              {mayApprove && button("Approve", "primary", () => take("approve"), isOwn || isUnread)}
              {mayAnalyze &&
                button(mayApprove ? "Analyze again" : "Analyze", mayApprove ? "" : "primary", () => take("analyze"))}
              {button(close, "", () => setAsking(true))}
            </div>
          )}
          {mayApprove && isOwn && <p className="muted">This is your own request, so someone else must approve it.</p>}
        </div>
      )}
      {!isOpen && reason !== "" && !isSaved && (
        <div className="change-form">
          <p className="notice">The request has moved on, so the reason that you typed was not saved:</p>
          <p className="prose">{reason}</p>
          <div className="row">{button("Discard it", "", () => draft.clear())}</div>
        </div>
      )}
      <Refusal failure={gotThrough ? null : step.error} isKept={reason !== ""} />
    </Card>
  );
}
