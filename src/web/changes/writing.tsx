import { type UseMutationResult, useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { ChangeRequest } from "../../changes/types.js";
import { Sentence } from "../parts/states.js";
import { answers, post, type RequestFailure } from "../requests.js";
import { refreshSession, useSession } from "../shell/session.js";
import type { Draft } from "./drafts.js";

/** The signed-in name that may write, or else why there is none. */
export function useWriter(): { name: string; why: null } | { name: null; why: string } {
  const caller = useSession().data?.caller;
  if (caller?.name && caller.can_write) return { name: caller.name, why: null };
  const why = caller?.name
    ? `${caller.name} may only read. Sign in with a name that may write, or use \`delta-lineage change\`.`
    : "A step needs a name, and this server has no sign-in. Configure `server.tokens` or `server.proxy`, or use `delta-lineage change`.";
  return { name: null, why };
}

interface Step {
  readonly path: string;
  readonly body: object;
  /** It runs even if the form has been left meanwhile. */
  readonly onTaken?: (request: ChangeRequest) => void;
}

export function useStep(): UseMutationResult<ChangeRequest, RequestFailure, Step> {
  return useMutation({
    mutationFn: ({ path, body }) => post<ChangeRequest>(path, body),
    onSuccess: (request, { onTaken }) => onTaken?.(request),
    async onSettled(_, failure) {
      if (failure?.code === "sign-in-needed") return refreshSession();
      // A refusal may have sent the request back for analysis.
      const renewed = answers.invalidateQueries({
        predicate: ({ queryKey }) => /^(?:api\/v1\/change|page\/(?:requests|unapproved))/.test(String(queryKey[1])),
      });
      // A silent server would hold back the word that the step failed.
      if (!failure?.isOutage) await renewed;
    },
  });
}

export function Refusal({ failure, isKept }: { failure: RequestFailure | null; isKept: boolean }): ReactNode {
  if (!failure) return null;
  const next = [
    !failure.isOutage && failure.hint,
    failure.leavesDoubt && "Whether this was saved is unknown. It is safe to send again, and will not count twice.",
    isKept && "What you typed is kept.",
  ];
  return (
    <p className="refusal" role="alert">
      <Sentence text={[failure.message, ...next].filter(Boolean).join(" ")} />
    </p>
  );
}

export function Restored({ draft }: { draft: Draft }): ReactNode {
  return (
    draft.isRestored && (
      <p className="muted small" role="status">
        This is what you typed here earlier.{" "}
        <button type="button" className="button" onClick={() => draft.clear()}>
          Discard it
        </button>
      </p>
    )
  );
}
