/** Loading, empty and failed. Each says what to do next. */
import { CircleAlert, Info, LoaderCircle } from "lucide-react";
import type { ReactNode } from "react";
import { visible } from "../../core/visible.js";
import type { PageName } from "../../server/types.js";
import { addressOf } from "../address.js";
import type { Asked, RequestFailure } from "../requests.js";
import { Link } from "./link.js";

/** The commands whose answer a page gives. */
const PAGES: ReadonlyMap<string, readonly [PageName, string]> = new Map([
  ["delta-lineage problems", ["problems", "The Problems page"]],
  ["delta-lineage tables", ["tables", "The Tables page"]],
]);

/** A sentence from the server, where backticks mark a command. */
export function Sentence({ text }: { text: string }): ReactNode {
  const parts = visible(text.replace(/\s+/g, " ")).split(/`([^`]+)`/);
  return parts.map((part, at) => {
    if (at % 2 === 0) return part.replace(/(?<= \d{4}-\d\d-\d\d)T(\d\d:\d\d:\d\d)(?:\.\d+)?Z/g, " $1 UTC");
    const [page, words] = PAGES.get(part) ?? [];
    if (page === undefined) return <code key={at}>{part}</code>;
    const isFirst = /(?:^|\. )$/.test(parts[at - 1] ?? "");
    return (
      <Link key={at} href={addressOf(page)}>
        {isFirst ? words : words?.replace("The", "the")}
      </Link>
    );
  });
}

export function Loading({ what }: { what: string }): ReactNode {
  return (
    <div className="state loading" role="status">
      <LoaderCircle className="spinning" aria-hidden />
      <p>Loading {what}…</p>
      <p className="muted late">A large lake can take some seconds. Other pages work meanwhile.</p>
    </div>
  );
}

export function Empty({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <div className="state">
      <p className="state-title">{title}</p>
      <p className="muted">{children}</p>
    </div>
  );
}

export const mayPass = ({ code }: RequestFailure): boolean => !/^(?:usage|unknown-|ambiguous-|not-found)/.test(code);

export function Failed({ failure, retry }: { failure: RequestFailure; retry?: () => void }): ReactNode {
  return (
    <div className="state failed" role="alert">
      <CircleAlert aria-hidden />
      <p className="state-title">
        <Sentence text={failure.message} />
      </p>
      <p className="muted">
        <Sentence text={failure.hint} />
      </p>
      {retry && mayPass(failure) && (
        <button type="button" className="button" onClick={retry}>
          Try again
        </button>
      )}
    </div>
  );
}

interface AnsweredProps<Result> {
  readonly asked: Asked<Result>;
  /** Follows "Loading". */
  readonly what: string;
  readonly children: (result: Result) => ReactNode;
}

export function Answered<Result>({ asked, what, children }: AnsweredProps<Result>): ReactNode {
  const { data, error } = asked;
  const retry = (): void => void asked.refetch();
  if (error && (data === undefined || !mayPass(error))) return <Failed failure={error} retry={retry} />;
  if (data === undefined) return <Loading what={what} />;
  // An answer outlasts a failed try to renew it, and so does what was typed into it. The bar tells of an outage.
  return (
    <>
      {error && !error.isOutage && (
        <p className="notice" role="alert">
          <Sentence text={`This may be out of date. ${error.message} ${error.hint}`} />{" "}
          <button type="button" className="button" onClick={retry}>
            Try again
          </button>
        </p>
      )}
      {children(data)}
    </>
  );
}

/** What an answer could not see. It is part of the answer, and never left out. */
export function Caveats({ caveats }: { caveats: readonly string[] }): ReactNode {
  if (caveats.length === 0) return null;
  return (
    <ul className="caveats" aria-label="What this could not see">
      {caveats.map((caveat) => (
        <li key={caveat}>
          <Info aria-hidden />
          <span>
            <Sentence text={caveat} />
          </span>
        </li>
      ))}
    </ul>
  );
}
