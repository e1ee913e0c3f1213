import type { ReactNode } from "react";
import type { PageName } from "../../server/types.js";
import { addressOf, usePage } from "../address.js";
import logo from "../logo.svg";
import { Link } from "../parts/link.js";
import { Answered, Sentence } from "../parts/states.js";
import { SearchBox } from "../search/search-box.js";
import { Boundary } from "./boundary.js";
import { useKeptFocus } from "./focus.js";
import { PAGE_COMPONENTS } from "./pages.js";
import { SignedIn, useFreshAnswers, useSession } from "./session.js";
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
  const [page, asked] = [usePage(), useSession()];
  const { data: session } = asked;
  useFreshAnswers(asked);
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
      {session && asked.error && (
        <p className="outage" role="alert">
          <Sentence text={`${asked.error.message} What is shown may be out of date. ${asked.error.hint}`} />
        </p>
      )}
      <main ref={main} tabIndex={-1}>
        {!session ? (
          <Answered asked={asked} what="the explorer">
            {() => null}
          </Answered>
        ) : session.caller ? (
          <Boundary key={page}>
            <Page />
          </Boundary>
        ) : (
          <SignIn takesTokens={session.takes_tokens} />
        )}
      </main>
    </>
  );
}
