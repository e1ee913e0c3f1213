import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { hasDrafts } from "../changes/drafts.js";
import { useTitle } from "../parts/frame.js";
import { Sentence } from "../parts/states.js";
import { post, type RequestFailure } from "../requests.js";
import { refreshSession } from "./session.js";

/** It stands in for whatever page was asked for, so a pasted link still leads there. */
export function SignIn({ takesTokens, hasEnded }: { takesTokens: boolean; hasEnded: boolean }): ReactNode {
  useTitle("Sign in");
  const [token, setToken] = useState("");
  const { mutate, error, isPending } = useMutation<unknown, RequestFailure>({
    mutationFn: () => post("page/sign-in", { token }),
    onSuccess: refreshSession,
  });
  return (
    <form
      className="card lone"
      onSubmit={(event) => {
        event.preventDefault();
        mutate();
      }}
    >
      <h1>Sign in</h1>
      {(hasEnded || hasDrafts()) && (
        <p className="notice" role="status">
          {hasEnded && "Your sign-in has ended. "}
          {hasDrafts() && "What you typed is kept in this tab, and comes back when you sign in under the same name."}
        </p>
      )}
      {takesTokens ? (
        <>
          <p className="muted">
            Whoever runs this server gives each person a token. A sign-in lasts 12 hours, or until the server restarts.
          </p>
          <label className="field">
            <span>Token</span>
            <input
              type="password"
              autoComplete="current-password"
              autoFocus
              required
              value={token}
              onChange={(event) => setToken(event.target.value)}
            />
          </label>
          {error && (
            <p className="refusal" role="alert">
              <Sentence text={`${error.message} ${error.hint}`} />
            </p>
          )}
          <button type="submit" className="button primary" disabled={isPending}>
            Sign in
          </button>
        </>
      ) : (
        <p className="muted">
          This server learns your name from a sign-on proxy, and this visit came with none. Open it at the proxy's
          address.
        </p>
      )}
    </form>
  );
}
