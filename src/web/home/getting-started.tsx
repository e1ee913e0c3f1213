import type { ReactNode } from "react";
import { shellWord } from "../../core/shell-word.js";
import { counted, grouped } from "../../core/words.js";
import { reachText } from "../../questions/doctor/words.js";
import type { CoverageSummary } from "../../questions/overview/types.js";
import type { Status } from "../../questions/status/types.js";
import { Command } from "../parts/command.js";
import { Empty, Sentence } from "../parts/states.js";
import { useAnswer } from "../requests.js";

export function CrawlFirst({ title = "The registry has no tables yet." }: { title?: string }): ReactNode {
  return (
    <Empty title={title}>
      Run <code>delta-lineage crawl ROOT</code> with the same <code>--db</code> as this server. ROOT is a folder or an{" "}
      <code>s3://</code> prefix that holds Delta tables. They appear here once the crawl publishes. Add{" "}
      <code>--spark-events LOCATION</code> to get their lineage from Spark's event logs, with no job changed.
    </Empty>
  );
}

/** The first of `doctor`'s advice, while most commits have no known source. */
export function FirstStep({ roots }: Pick<Status, "roots">): ReactNode {
  const { data } = useAnswer<CoverageSummary>("page/coverage");
  if (!data || data.total.with_source * 2 >= data.total.commits) return null;
  const { total, advice } = data;
  const [first] = advice;
  const crawl = `crawl ${roots.map(({ root }) => shellWord(root)).join(" ") || "ROOT"}`;
  return (
    <section className="card first-step">
      <header>
        <h2>What to do first</h2>
      </header>
      <p className="muted">
        The source is known for {total.with_source === 0 ? "none" : `only ${grouped(total.with_source)}`} of the{" "}
        {counted(total.commits, "commit")} that changed data. A Delta log rarely says what a write read, so lineage
        needs another record.
      </p>
      <p>
        {first ? (
          <>
            <strong>
              <Sentence text={first.action} />
            </strong>{" "}
            <span className="muted">
              It helps with {reachText(first)}, most of all in {first.tables.join(", ")}.
            </span>
          </>
        ) : (
          <strong>If SQL wrote these tables, import its files. No job has to change.</strong>
        )}
      </p>
      <Command text={first?.snippet.replace("crawl ROOT", () => crawl) ?? "delta-lineage import sql SQL_FOLDER"} />
      <p className="muted small">
        <code>delta-lineage doctor</code> gives the whole advice. Run each command with the same <code>--db</code> as
        this server, and this page follows by itself.
      </p>
    </section>
  );
}
