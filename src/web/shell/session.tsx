/** Who is signed in, and the poll that notices a newly published registry. */
import { useMutation, useQuery } from "@tanstack/react-query";
import { LogOut, UserRound } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";
import type { Caller, Session } from "../../server/types.js";
import { type Asked, answers, post, request } from "../requests.js";

const POLL_MS = 4000;

export function useSession(): Asked<Session> {
  return useQuery({
    queryKey: ["session"],
    queryFn: () => request<Session>("page/session"),
    refetchInterval: POLL_MS,
    refetchOnWindowFocus: "always",
  });
}

export function useFreshAnswers({ data: session, isError }: Asked<Session>): void {
  // What failed while the server was away is asked again when it is back.
  useEffect(() => {
    if (!isError)
      void answers.refetchQueries({
        queryKey: ["answer"],
        type: "active",
        predicate: ({ state }) => state.status === "error",
      });
  }, [isError]);
  const edition = session?.caller ? session.edition : undefined;
  const last = useRef(edition);
  useEffect(() => {
    // A slow answer that every publish started anew would never arrive.
    if (edition !== undefined && last.current !== undefined)
      void answers.invalidateQueries({ queryKey: ["answer"] }, { cancelRefetch: false });
    // What one person was shown is not kept for the next.
    if (edition === undefined) answers.removeQueries({ queryKey: ["answer"] });
    last.current = edition;
  }, [edition]);
}

export function refreshSession(): Promise<void> {
  return answers.invalidateQueries({ queryKey: ["session"] });
}

export function SignedIn({ caller: { name, can_write, via } }: { caller: Caller }): ReactNode {
  const signOut = useMutation({ mutationFn: () => post("page/sign-out", {}), onSettled: refreshSession });
  if (name === null) return null;
  return (
    <div className="signed-in">
      <UserRound aria-hidden />
      <bdi title={name}>{name}</bdi>
      {!can_write && <span className="muted">(read-only)</span>}
      {via === "cookie" && (
        <button
          type="button"
          className="button quiet"
          aria-label="Sign out"
          title="Sign out"
          onClick={() => signOut.mutate()}
        >
          <LogOut aria-hidden />
        </button>
      )}
    </div>
  );
}
