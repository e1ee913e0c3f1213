/** Who is signed in, and the poll that notices a newly published registry. */
import { useMutation, useQuery } from "@tanstack/react-query";
import { LogOut, UserRound } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import type { Caller, Session } from "../../server/types.js";
import { type Asked, answers, post, RequestFailure } from "../requests.js";
import { ping } from "../transport.js";

const POLL_MS = 4000;

/** These pass by themselves, so what they hit is asked again with each poll. */
const PASSING = /^(?:unreachable|no-answer|server-busy|registry-busy|sign-in-needed)$/;

const SESSION = { queryKey: ["session"], queryFn: () => ping<Session>("page/session") };

export function useSession(): Asked<Session> {
  return useQuery(SESSION);
}

/** `outage` lasts until a poll is answered. The query's own error is cleared by each try, until one has worked. */
export function usePolledSession(): { session: Session | undefined; outage: RequestFailure | null } {
  const asked: Asked<Session> = useQuery({ ...SESSION, refetchInterval: POLL_MS, refetchOnWindowFocus: "always" });
  const [failure, setFailure] = useState(asked.error);
  if (asked.error && asked.error !== failure) setFailure(asked.error);
  useRecovery(asked);
  useFreshAnswers(asked.data);
  return { session: asked.data, outage: asked.isSuccess ? null : failure };
}

/** What failed while the server was away is asked again when it is back, even if no poll saw it go. */
function useRecovery({ dataUpdatedAt: answeredAt, errorUpdatedAt: missedAt }: Asked<Session>): void {
  const last = useRef(answeredAt);
  useEffect(() => {
    if (answeredAt === last.current) return;
    const wasAway = missedAt > last.current;
    last.current = answeredAt;
    void answers.refetchQueries(
      {
        queryKey: ["answer"],
        type: "active",
        predicate: ({ state: { error } }) => error instanceof RequestFailure && (wasAway || PASSING.test(error.code)),
      },
      { cancelRefetch: false },
    );
  }, [answeredAt, missedAt]);
}

function useFreshAnswers(session: Session | undefined): void {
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
