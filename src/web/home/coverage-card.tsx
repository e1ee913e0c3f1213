import type { ReactNode } from "react";
import { counted, grouped } from "../../core/words.js";
import type { Advice } from "../../questions/doctor/types.js";
import { reachText } from "../../questions/doctor/words.js";
import type { CoverageSummary } from "../../questions/overview/types.js";
import { Card } from "../parts/frame.js";
import { Answered, Caveats, Sentence } from "../parts/states.js";
import { Sql } from "../parts/values.js";
import { useAnswer } from "../requests.js";

const MEASURES = [
  ["with_user", "Who wrote it"],
  ["with_source", "What it read"],
  ["with_exact_version", "The exact version"],
  ["with_columns", "Column lineage"],
] as const;

export function CoverageCard(): ReactNode {
  const asked = useAnswer<CoverageSummary>("page/coverage");
  return (
    <Card title="Coverage">
      <Answered asked={asked} what="the coverage">
        {({ total, advice, caveats }) => (
          <>
            {total.commits === 0 ? (
              <p className="muted">No commit on record changed data.</p>
            ) : (
              <>
                <p className="muted small">What is known of {counted(total.commits, "commit")} that changed data.</p>
                <dl className="measures">
                  {MEASURES.map(([key, title]) => (
                    <Measure key={key} title={title} part={total[key]} whole={total.commits} />
                  ))}
                </dl>
              </>
            )}
            {advice.length > 0 && <h3>To raise it</h3>}
            {advice.map((each) => (
              <Remedy key={each.action} {...each} />
            ))}
            <Caveats caveats={caveats} />
          </>
        )}
      </Answered>
    </Card>
  );
}

function Measure({ title, part, whole }: { title: string; part: number; whole: number }): ReactNode {
  // Rounded down, so that 100% means all.
  const percent = Math.floor((100 * part) / whole);
  return (
    <div title={`${grouped(part)} of ${grouped(whole)}`}>
      <dt>{title}</dt>
      <dd className="measure-bar" aria-hidden>
        <span style={{ width: `${percent}%` }} />
      </dd>
      <dd className="number">{percent === 0 && part > 0 ? "<1" : percent}%</dd>
    </div>
  );
}

function Remedy({ action, tables, snippet, ...reach }: Advice): ReactNode {
  return (
    <details className="remedy small">
      <summary>
        <Sentence text={action} /> <span className="muted number">({reachText(reach)})</span>
      </summary>
      <p className="muted">Most are in {tables.join(", ")}.</p>
      <Sql text={snippet} />
    </details>
  );
}
