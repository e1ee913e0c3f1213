import { type ReactNode, useState } from "react";
import type { PageName } from "../../server/types.js";
import { addressOf, usePage } from "../address.js";
import logo from "../logo.svg";
import { Link } from "../parts/link.js";
import { Loading, Sentence } from "../parts/states.js";
import { SearchBox } from "../search/search-box.js";
import { Boundary } from "./boundary.js";
import { useKeptFocus } from "./focus.js";
import { PAGE_COMPONENTS } from "./pages.js";
import { SignedIn, usePolledSession } from "./session.js";
import "./shell.css";
import { SignIn } from "./sign-in.js";
import { ThemeSwitch } from "./theme.js";

const SECTIONS: readonly (readonly [PageName, string])[] = [
  ["tables", "Tables"],
  ["activity", "Activity"],
  ["changes", "Changes"],
  ["spread", "Sensitive data"],
  ["insights", "Insights"],
  ["problems", "Problems"],
];

export function App(): ReactNode {
  const [page, { session, outage }] = [usePage(), usePolledSession()];
  const [wasSignedIn, setWasSignedIn] = useState(false);
  if (session?.caller && !wasSignedIn) setWasSignedIn(true);
  const main = useKeptFocus(page);
  const Page = PAGE_COMPONENTS[page as PageName];
  return (
    <>
      <header className="bar">
        <button type="button" className="button skip" onClick={() => main.current?.focus()}>
          Skip to the content
        </button>
        <Link className="brand" href={addressOf("")}>
          <img src={logo} alt="" width={24} height={24} /> <span>delta-lineage</span>
        </Link>
        {session?.caller && (
          <nav aria-label="Sections">
            {SECTIONS.map(([name, title]) => (
              <Link key={name} href={addressOf(name)} aria-current={name === page ? "page" : undefined}>
                {title}
              </Link>
            ))}
          </nav>
        )}
        <div className="bar-search">{session?.caller && <SearchBox />}</div>
        {session?.caller && <SignedIn caller={session.caller} />}
        <ThemeSwitch />
      </header>
      {outage && (
        <p className="outage" role="alert">
          <Sentence
            text={`${outage.message} ${session ? "What is shown may be out of date. " : ""}This page keeps trying. ${outage.hint}`}
          />
        </p>
      )}
      <main ref={main} tabIndex={-1}>
        {!session ? (
          !outage && <Loading what="the explorer" />
        ) : session.caller ? (
          <Boundary key={page}>
            <Page />
          </Boundary>
        ) : (
          <SignIn takesTokens={session.takes_tokens} hasEnded={wasSignedIn} />
        )}
      </main>
    </>
  );
}
