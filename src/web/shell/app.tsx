import { type ReactNode, Suspense } from "react";
import type { PageName } from "../../model/serving.js";
import { addressOf, usePage } from "../address.js";
import logo from "../logo.svg";
import { Link } from "../parts/link.js";
import { Loading } from "../parts/states.js";
import { SearchBox } from "../search/search-box.js";
import { PAGE_COMPONENTS } from "./pages.js";
import "./shell.css";
import { ThemeSwitch } from "./theme.js";

const SECTIONS: readonly (readonly [PageName, string])[] = [
  ["tables", "Tables"],
  ["activity", "Activity"],
  ["spread", "Sensitive data"],
  ["insights", "Insights"],
  ["problems", "Problems"],
];

export function App(): ReactNode {
  const page = usePage();
  const Page = PAGE_COMPONENTS[page as PageName];
  return (
    <>
      <header className="bar">
        <Link className="brand" href={addressOf("")}>
          <img src={logo} alt="" width={24} height={24} /> delta-lineage
        </Link>
        <nav aria-label="Sections">
          {SECTIONS.map(([name, title]) => (
            <Link key={name} href={addressOf(name)} aria-current={name === page ? "page" : undefined}>
              {title}
            </Link>
          ))}
        </nav>
        <div className="bar-search">
          <SearchBox />
        </div>
        <ThemeSwitch />
      </header>
      <main id="main" tabIndex={-1}>
        <Suspense fallback={<Loading what="the page" />}>
          <Page />
        </Suspense>
      </main>
    </>
  );
}
