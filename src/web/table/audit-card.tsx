import { GitCompareArrows, Network, Search, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import type { PropertyChange } from "../../core/answers.js";
import type { SchemaChange } from "../../core/schema.js";
import { shortened, visible } from "../../core/visible.js";
import { counted, describeSchemaChange, valueText } from "../../core/words.js";
import type { Audit, SourceRow } from "../../questions/audit/types.js";
import {
  batchText,
  describePropertyChange,
  filesText,
  headline,
  howSourceIsKnown,
  jobText,
  originText,
  parameterLines,
  readVersionText,
  rewriteLines,
  rowsText,
  sourceLines,
  TIME_SOURCES,
  versionsRead,
  whoLines,
} from "../../questions/audit/words.js";
import type { Description } from "../../questions/describe/types.js";
import type { KnownVersions } from "../../questions/overview/types.js";
import { addressOf, addressWith, type Subject } from "../address.js";
import { Card } from "../parts/frame.js";
import { Link, TableLink } from "../parts/link.js";
import { Answered, Caveats } from "../parts/states.js";
import { CertaintyBadge, Facts, Sql, Time, Unknown } from "../parts/values.js";
import { useAnswer } from "../requests.js";
import { RowCommands } from "../parts/command.js";
import { versionOffers } from "../parts/commands.js";
import { comparedPair, versionBefore } from "./known-versions.js";

interface AuditCardProps {
  readonly subject: Subject;
  readonly table: Description;
  readonly known: KnownVersions;
  readonly version: string;
  readonly canCompare: boolean;
}

export function AuditCard({ subject, table, known, version, canCompare }: AuditCardProps): ReactNode {
  const asked = useAnswer<Audit>("api/v1/who", { table: subject.reference, version });
  const here = { ...subject.parameters, version: asked.data?.version ?? version };
  const pair = asked.data && canCompare ? comparedPair(known.versions, asked.data.version) : null;
  return (
    <Card
      title={
        asked.data
          ? visible(
              headline({
                ...asked.data,
                table_name: shortened(asked.data.table_name),
                user_name: asked.data.user_name && shortened(asked.data.user_name),
              }),
            )
          : "The chosen version"
      }
    >
      <Answered asked={asked} what="the version">
        {(audit) => (
          <>
            {audit.rewrites.length > 0 && (
              <div className="refusal rewritten" role="group" aria-label="Rewritten">
                <strong>This commit's log file was rewritten. The card shows it as it was first read.</strong>
                <Lines lines={audit.rewrites.flatMap(rewriteLines)} className="small" />
              </div>
            )}
            <div className="row">
              <Link className="button" href={addressOf("graph", here)}>
                <Network aria-hidden /> Lineage at this version
              </Link>
              {pair && (
                <Link className="button" href={addressWith({ from: pair[0], version: pair[1] })}>
                  <GitCompareArrows aria-hidden /> {pair[1] === audit.version ? "Compare" : `Compare with v${pair[1]}`}
                </Link>
              )}
              <Link
                className="button"
                href={addressOf("taint", { ...here, version: null, seen: audit.version })}
                title="A number is wrong in this version, and you do not know why"
              >
                <Search aria-hidden /> Find the cause
              </Link>
              <Link className="button" href={addressOf("taint", here)} title="This version brought the bad data">
                <TriangleAlert aria-hidden /> Mark as bad
              </Link>
            </div>
            <AuditFacts audit={audit} />
            <RowCommands offers={versionOffers(table, audit.version, versionBefore(known.versions, audit.version))} />
            <Caveats caveats={audit.caveats.filter((caveat) => !known.caveats.includes(caveat))} />
          </>
        )}
      </Answered>
    </Card>
  );
}

function AuditFacts({ audit }: { audit: Audit }): ReactNode {
  const metrics = Object.entries(audit.metrics).map(([name, value]) => `${name}: ${valueText(value)}`);
  const [who = "", ...advice] = whoLines(audit);
  const sql = audit.sql_text?.trim();
  return (
    <Facts
      facts={[
        ["Who", noted(audit.user_name === null ? <Unknown>{who}</Unknown> : <bdi>{who}</bdi>, advice)],
        [
          "When",
          <>
            <Time at={audit.committed_at} seconds /> <span className="muted">({TIME_SOURCES[audit.time_source]})</span>
          </>,
        ],
        ["Operation", noted(audit.operation ?? <Unknown />, parameterLines(audit))],
        ["Rows", said(rowsText(audit))],
        ["Schema", schemaLines(audit.schema_changes)],
        ["Properties", audit.property_changes?.length === 0 ? undefined : propertyLines(audit.property_changes)],
        ["Sources", audit.sources?.length ? <Sources sources={audit.sources} /> : said(sourceLines(audit).join(" "))],
        ["SQL", sql ? <Sql text={sql} /> : said("not recorded")],
        ["Note", audit.note ?? undefined],
        [
          "Job",
          audit.job_id === null ? (
            said(jobText(audit))
          ) : (
            <Link href={addressOf("activity", { job: audit.job_id })}>{jobText(audit)}</Link>
          ),
        ],
        ["Batch", batchText(audit) ?? undefined],
        ["Notebook", audit.notebook ?? undefined],
        ["Cluster", audit.cluster_id ?? undefined],
        ["Query", audit.query_id ?? undefined],
        ["Engine", audit.engine],
        ["Read version", said(readVersionText(audit))],
        ["Files", said(filesText(audit))],
        ["Known from", originText(audit) ?? undefined],
        [
          "Location",
          <span key="location" className="name">
            {audit.location}
          </span>,
        ],
        ["SHA-256", audit.sha256 === null ? null : hashes(audit)],
        [
          "Metrics",
          metrics.length === 0 ? undefined : (
            <details>
              <summary>{counted(metrics.length, "figure")} from the engine</summary>
              <Lines lines={metrics} className="muted small" />
            </details>
          ),
        ],
      ]}
    />
  );
}

function hashes({ sha256, rewrites }: Audit): ReactNode {
  const later = rewrites.map((rewrite) => `Rewritten to ${rewrite.sha256 ?? "a text whose hash is unknown"}`);
  return noted(<span className="name">{sha256}</span>, ["Of its log file as first read", ...later]);
}

function said(text: string): ReactNode {
  return /^(?:unknown|not recorded$)/.test(text) ? <Unknown>{text}</Unknown> : text;
}

function noted(value: ReactNode, notes: readonly string[]): ReactNode {
  return (
    <>
      {value}
      {notes.length > 0 && <Lines lines={notes} className="muted small" />}
    </>
  );
}

function Lines({ lines, className = "" }: { lines: readonly string[]; className?: string }): ReactNode {
  return (
    <ul className={`lines ${className}`}>
      {lines.map((line, at) => (
        <li key={at}>{line}</li>
      ))}
    </ul>
  );
}

export function schemaLines(changes: readonly SchemaChange[] | null): ReactNode {
  return changes && (changes.length === 0 ? "unchanged" : <Lines lines={changes.map(describeSchemaChange)} />);
}

export function propertyLines(changes: readonly PropertyChange[] | null): ReactNode {
  return changes && (changes.length === 0 ? "unchanged" : <Lines lines={changes.map(describePropertyChange)} />);
}

function Sources({ sources }: { sources: readonly SourceRow[] }): ReactNode {
  return (
    <ul className="lines">
      {sources.map((source, at) => {
        const { source_table: name, source_table_id: id, source_version: version } = source;
        return (
          <li key={at}>
            <TableLink
              name={name}
              id={id}
              page={id === null ? "graph" : "versions"}
              parameters={{ version: id && version }}
            >
              {[name, versionsRead(source)].filter(Boolean).join(" ")}
            </TableLink>{" "}
            <CertaintyBadge certainty={source.certainty} />{" "}
            <span className="muted small">{howSourceIsKnown(source)}</span>
          </li>
        );
      })}
    </ul>
  );
}
