import type { ReactNode } from "react";
import { unique } from "../../core/collections.js";
import type { EdgeMapping, SceneFlow, ToldWrite } from "../../questions/scene/types.js";
import { Sql, Unknown } from "../parts/values.js";
import { evidenceText } from "./evidence.js";

interface WriteColumnsProps {
  readonly write: ToldWrite;
  /** Stands in where `write` has no column lineage. */
  readonly other: ToldWrite | null;
  /** What the graph lights along the edge. */
  readonly flows: readonly SceneFlow[];
}

/** A struct that is copied whole carries its fields. */
function covers(whole: string | null, part: string | null): boolean {
  return whole === null || part === null
    ? whole === part
    : `${part}.`.toLowerCase().startsWith(`${whole.toLowerCase()}.`);
}

function carries(mapping: EdgeMapping, { source, target }: SceneFlow): boolean {
  return covers(mapping.source_column, source) && covers(mapping.target_column, target);
}

export function WriteColumns({ write, other, flows }: WriteColumnsProps): ReactNode {
  const { mappings, has_gaps, gaps } = other ?? write;
  const lit = flows.filter(({ kind }) => kind === "direct" || kind === "indirect");
  const isLit = (mapping: EdgeMapping): boolean => lit.some((flow) => carries(mapping, flow));
  const litElsewhere = lit.filter((flow) => !mappings?.some((mapping) => carries(mapping, flow)));
  return (
    <section>
      <h3>Columns</h3>
      {other && <StandIn write={write} other={other} />}
      {mappings === null && (
        <Unknown>
          {lit.length > 0 ? "It has no column lineage of its own." : "Which columns it carries is unknown."}
          {lit.length === 0 &&
            !write.application &&
            " Spark's event log, an imported script or SQL in a stamp would tell."}
        </Unknown>
      )}
      {mappings?.length === 0 && !has_gaps && <p className="muted">It reads no column of the source.</p>}
      {unique(mappings?.flatMap(({ evidence }) => evidence ?? []) ?? []).map((evidence) => (
        <p key={evidence} className="muted">
          {mappings?.every((mapping) => mapping.evidence === evidence) ? "They rest" : "Some rest"} on other evidence
          than the version: {evidenceText({ evidence })}
        </p>
      ))}
      {mappings && has_gaps && <Unknown>Not all that it ran was understood, so there may be more.</Unknown>}
      {gaps.length > 0 && <p className="muted">Why: {gaps.join("; ")}.</p>}
      {mappings && mappings.length > 0 && (
        <ul className="mappings" aria-label="Columns" tabIndex={0}>
          {[...mappings.filter(isLit), ...mappings.filter((mapping) => !isLit(mapping))].map((mapping, at) => (
            <li key={at} aria-current={isLit(mapping) || undefined}>
              <ColumnPair source={mapping.source_column} target={mapping.target_column} />
              <small className="muted">{mapping.transformation.replace("_", " ")}</small>
              {mapping.expression && mapping.transformation !== "identity" && <code>{mapping.expression}</code>}
            </li>
          ))}
        </ul>
      )}
      {litElsewhere.length > 0 && (
        <>
          <p className="muted">
            The graph also lights these. They come from another write or definition, or a column was renamed since.
          </p>
          <ul className="mappings" aria-label="Columns from other evidence" tabIndex={0}>
            {litElsewhere.map((flow, at) => (
              <li key={at} aria-current>
                <ColumnPair source={flow.source} target={flow.target} />
                <small className="muted" title={evidenceText(flow)}>
                  {flow.evidence}
                </small>
              </li>
            ))}
          </ul>
        </>
      )}
    </section>
  );
}

function StandIn({ write, other }: { write: ToldWrite; other: ToldWrite }): ReactNode {
  const from = other.is_definition
    ? "a definition"
    : other.target_version === null
      ? "another run"
      : `the write of v${other.target_version}`;
  return (
    <>
      <p className="muted">
        This {write.is_definition ? "definition" : "write"} has no column lineage of its own. These are the columns of{" "}
        {from}, and may differ. {evidenceText(other)}
      </p>
      {other.is_definition && other.sql !== null && <Sql text={other.sql} />}
    </>
  );
}

function ColumnPair({ source, target }: Pick<SceneFlow, "source" | "target">): ReactNode {
  return (
    <span>
      <span className="name">{source}</span> →{" "}
      {target === null ? <em>whole rows</em> : <span className="name">{target}</span>}
    </span>
  );
}
