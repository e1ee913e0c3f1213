import { type UseMutationResult, useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { ChangeRequest } from "../../changes/types.js";
import { Sentence } from "../parts/states.js";
import { answers, post, type RequestFailure } from "../requests.js";
import { useSession } from "../shell/session.js";

/** The signed-in name that may write, or else why there is none. */
export function useWriter(): { name: string; why: null } | { name: null; why: string } {
  const caller = useSession().data?.caller;
  if (caller?.name && caller.can_write) return { name: caller.name, why: null };
  const why = caller?.name
    ? `${caller.name} may only read. Sign in with a name that may write, or use \`delta-lineage change\`.`
    : "A step needs a name, and this server has no sign-in. Configure `server.tokens` or `server.proxy`, or use `delta-lineage change`.";
  return { name: null, why };
}

export function useStep(): UseMutationResult<ChangeRequest, RequestFailure, [path: string, body: object]> {
  return useMutation({
    mutationFn: ([path, body]) => post<ChangeRequest>(path, body),
    // A refusal may have sent the request back for analysis.
    onSettled: () =>
      answers.invalidateQueries({ predicate: ({ queryKey }) => String(queryKey[1]).startsWith("api/v1/change") }),
  });
}

export function Refusal({ failure }: { failure: RequestFailure | null }): ReactNode {
  return (
    failure && (
      <p className="refusal" role="alert">
        <Sentence text={`${failure.message} ${failure.hint}`} />
      </p>
    )
  );
}
