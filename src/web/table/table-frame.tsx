import type { ReactNode } from "react";
import { addressOf, type Subject, usePage, useSubject } from "../address.js";
import { useTitle } from "../parts/frame.js";
import { Link } from "../parts/link.js";
import { Empty } from "../parts/states.js";
import "./table.css";

const TABS = [
  ["graph", "Lineage"],
  ["versions", "Versions"],
  ["schema", "Schema"],
  ["taint", "Taint"],
  ["impact", "Impact"],
] as const;

/** The head and tabs of the pages about one table. With `fill`, the content takes the rest of the window. */
export function TableFrame({
  fill = false,
  children,
}: {
  fill?: boolean;
  children: (subject: Subject) => ReactNode;
}): ReactNode {
  const [page, subject] = [usePage(), useSubject()];
  useTitle(subject?.name ?? "No table");
  if (!subject) return <Empty title="No table is chosen.">Press / to search for one.</Empty>;
  return (
    <div className="table-frame">
      <header className="table-head">
        <h1 className="name">{subject.name}</h1>
        <nav className="tabs" aria-label="About this table">
          {TABS.map(([name, title]) => (
            <Link
              key={name}
              href={addressOf(name, subject.parameters)}
              aria-current={name === page ? "page" : undefined}
            >
              {title}
            </Link>
          ))}
        </nav>
      </header>
      <div className={fill ? "table-fill" : "page"}>{children(subject)}</div>
    </div>
  );
}
