import { X } from "lucide-react";
import type { ReactNode } from "react";
import type { Int64 } from "../../core/json.js";
import { counted, grouped, shortBytes } from "../../core/words.js";
import type { Description } from "../../questions/describe/types.js";
import { hiddenRows } from "../../questions/diff/words.js";
import type { FileRow } from "../../questions/files/types.js";
import type { KnownVersions, ShortDiff } from "../../questions/overview/types.js";
import { addressWith, go } from "../address.js";
import { Card } from "../parts/frame.js";
import { Link } from "../parts/link.js";
import { List } from "../parts/list.js";
import { firstPage } from "../parts/pager.js";
import { Answered, Caveats } from "../parts/states.js";
import { Count, Facts, Unknown } from "../parts/values.js";
import { VersionField } from "../parts/version-field.js";
import { useAnswer } from "../requests.js";
import { propertyLines, schemaLines } from "./audit-card.js";
import { RowCommands } from "../parts/command.js";
import { diffOffers } from "../parts/commands.js";
import { versionFault } from "./known-versions.js";

const TOTALS = [
  { title: "Rows", key: "rows", shown: grouped },
  { title: "Files", key: "files", shown: grouped },
  { title: "Size", key: "bytes", shown: shortBytes },
] as const;

interface DiffCardProps {
  readonly table: Description;
  readonly known: KnownVersions;
  readonly from: string;
  readonly to: string;
}

export function DiffCard({ table, known, from, to }: DiffCardProps): ReactNode {
  const check = (version: string): string | null => versionFault(known, version);
  const isSound = check(from) === null && check(to) === null;
  const asked = useAnswer<ShortDiff>("page/diff", isSound ? { table: table.table_id, from, to } : null);
  return (
    <Card
      title="Difference"
      aside={
        <div className="row compared">
          <VersionField
            label="From version"
            value={from}
            check={check}
            onChoose={(version) => go(addressWith({ from: version, version: to }))}
          />
          <VersionField
            label="To version"
            value={to}
            check={check}
            onChoose={(version) => go(addressWith({ version, ...firstPage() }))}
          />
          <Link className="button quiet" href={addressWith({ from: null })} aria-label="Stop comparing">
            <X aria-hidden />
          </Link>
        </div>
      }
    >
      {isSound ? (
        <Answered asked={asked} what="the difference">
          {(diff) => (
            <>
              <Totals diff={diff} />
              <Facts
                facts={[
                  ["Schema", schemaLines(diff.schema_changes)],
                  ["Properties", propertyLines(diff.property_changes)],
                  [
                    "Files added",
                    <Files key="added" label="Files added" files={diff.files_added} total={diff.added} />,
                  ],
                  [
                    "Files removed",
                    <Files key="removed" label="Files removed" files={diff.files_removed} total={diff.removed} />,
                  ],
                ]}
              />
              <RowCommands offers={diffOffers(table, diff.from.version, diff.to.version)} />
              <Caveats caveats={diff.caveats} />
            </>
          )}
        </Answered>
      ) : (
        <p className="muted">Choose two versions that the registry has.</p>
      )}
    </Card>
  );
}

function Totals({ diff: { from, to } }: { diff: ShortDiff }): ReactNode {
  type Total = (typeof TOTALS)[number];
  const side = (totals: typeof from) => ({
    title: totals === from ? `From v${from.version}` : `To v${to.version}`,
    isNumber: true,
    cell: ({ key, shown }: Total) => (totals[key] === null ? <Unknown /> : shown(totals[key])),
  });
  const change = ({ key, shown }: Total): ReactNode => {
    const [before, after] = [from[key], to[key]];
    return before === null || after === null ? <Unknown /> : <b>{signed(BigInt(after) - BigInt(before), shown)}</b>;
  };
  return (
    <List
      label="Totals"
      rows={TOTALS}
      columns={[
        { title: "Total", cell: ({ title }) => title },
        side(from),
        side(to),
        { title: "Change", isNumber: true, cell: change },
      ]}
    />
  );
}

function signed(change: bigint, shown: (value: Int64) => string): string {
  return change === 0n ? "0" : change > 0n ? `+${shown(String(change))}` : `−${shown(String(-change))}`;
}

function Files({ label, files, total }: { label: string; files: FileRow[] | null; total: number | null }): ReactNode {
  if (files === null || total === null) return <Unknown />;
  if (total === 0) return "none";
  return (
    <details>
      <summary>{counted(total, "file")}</summary>
      <List
        label={label}
        rows={files}
        columns={[
          {
            title: "Path",
            cell: (file) => (
              <>
                <bdi className="small">{file.path}</bdi>
                {file.deletion_vector_id && (
                  <span className="muted small"> (deletion vector hides {hiddenRows(file)})</span>
                )}
              </>
            ),
          },
          { title: "Rows", isNumber: true, cell: (file) => <Count value={file.live_rows} /> },
          {
            title: "Size",
            isNumber: true,
            cell: (file) =>
              file.size_bytes === null ? <Unknown /> : shortBytes(file.size_bytes).replace(" ", "\u00a0"),
          },
        ]}
      />
      {total > files.length && (
        <Caveats
          caveats={[
            `These are the first ${files.length}. \`delta-lineage diff\` with \`--format json\` lists them all.`,
          ]}
        />
      )}
    </details>
  );
}
