import { History, Tag, UserRound } from "lucide-react";
import { type ReactNode, useEffect } from "react";
import { typeText } from "../../core/object-types.js";
import type { Page } from "../../core/paging.js";
import { inRanges } from "../../core/ranges.js";
import { visible } from "../../core/visible.js";
import type { Description } from "../../questions/describe/types.js";
import type { KnownVersions } from "../../questions/overview/types.js";
import type { SearchRow } from "../../questions/search/types.js";
import type { PageName } from "../../server/types.js";
import {
  addressOf,
  addressWith,
  go,
  type Subject,
  usePage,
  useParameters,
  useSubject,
  versionNumber,
} from "../address.js";
import { useTitle } from "../parts/frame.js";
import { KindIcon } from "../parts/kind-icon.js";
import { Link, TableLink } from "../parts/link.js";
import { Caveats, Empty, Failed, Loading } from "../parts/states.js";
import { Badge, Unknown } from "../parts/values.js";
import { type RequestFailure, useAnswer } from "../requests.js";
import { addressOfMatch } from "../search/match.js";
import { useDescription } from "./description.js";
import "./table.css";

const isCrawled = (table: Description): boolean => table.table_id !== null;

const NO_VERSIONS: KnownVersions = { commits: [], versions: [], unread_version: null, caveats: [] };
const VERSION_PARAMETERS = ["version", "from", "to", "seen"];
const AT_NEWEST = Object.fromEntries(
  [...VERSION_PARAMETERS, "since", "fixed_in", "offset", "start"].map((name) => [name, null]),
);

const TABS: readonly (readonly [PageName, string, applies?: (table: Description) => boolean])[] = [
  ["graph", "Lineage"],
  ["versions", "Versions", isCrawled],
  ["schema", "Schema", (table) => isCrawled(table) || table.columns !== null],
  ["taint", "Taint", isCrawled],
  ["impact", "Impact"],
];

/** The head and tabs of the pages about one table. With `fill`, the content takes the rest of the window. */
export function TableFrame({
  fill = false,
  children,
}: {
  fill?: boolean;
  /** Called once the table is known to exist. `table` is as it stands today. */
  children: (subject: Subject, table: Description, known: KnownVersions) => ReactNode;
}): ReactNode {
  const [page, subject] = [usePage(), useSubject()];
  const asked = useDescription(subject && { reference: subject.reference, version: null });
  const table = asked.data;
  const versions = useAnswer<KnownVersions>(
    "page/versions",
    table && isCrawled(table) ? { table: table.table_id } : null,
  );
  const known = table && !isCrawled(table) ? NO_VERSIONS : versions.data;
  const search = useParameters();
  useLatestPinned(known ? (known.unread_version ?? table?.latest_version ?? null) : null);
  useTitle(table?.table_name ?? subject?.name ?? "No table");
  if (!subject) return <Empty title="No table is chosen.">Press / to search for one.</Empty>;
  if (!table && asked.error)
    return <NotFound subject={subject} failure={asked.error} retry={() => void asked.refetch()} />;
  if (!known && versions.error) return <Failed failure={versions.error} retry={() => void versions.refetch()} />;
  if (!table || !known) return <Loading what={subject.name} />;
  // On the Taint page `version` is the cause, and `seen` the version that was chosen on another tab.
  const version = page === "taint" ? (subject.version ?? (search.get("seen") || null)) : subject.version;
  // On the graph, `of` says that the column is another node's.
  const column = search.has("of") ? null : search.get("column");
  const tabAddress = (name: PageName): string =>
    addressOf(name, { ...subject.parameters, version: null, [name === "taint" ? "seen" : "version"]: version, column });
  const tabs = TABS.filter(([, , applies]) => applies?.(table) ?? true);
  return (
    <div className="table-frame">
      <header className="table-head">
        <div className="table-title">
          <KindIcon node={{ type: table.type, id: table.table_id }} />
          <h1 className="name" title={table.table_name}>
            {visible(table.table_name)}
          </h1>
          {!isCrawled(table) && <Badge>{typeText(table.type, table.table_id)}</Badge>}
          <StatusBadge status={table.status} />
          <Tags tags={table.tags} />
          <p className="muted table-about" title={table.description ?? undefined}>
            {table.description}
          </p>
          {isCrawled(table) && (
            <ChosenVersion version={page === "impact" ? null : version} table={table} known={known} />
          )}
        </div>
        <div className="table-tabs">
          <nav className="tabs" aria-label="About this table">
            {tabs.map(([name, title]) => (
              <Link key={name} href={tabAddress(name)} aria-current={name === page ? "page" : undefined}>
                {title}
              </Link>
            ))}
          </nav>
          <span className="name muted table-location" title={table.location ?? undefined}>
            {visible(table.location ?? "")}
          </span>
          <span className="table-owner" title="Owner">
            <UserRound aria-hidden />
            <span className="unseen">Owner: </span>
            <bdi>{table.owner ?? <Unknown>no owner on record</Unknown>}</bdi>
          </span>
        </div>
      </header>
      {known.caveats.length > 0 && (
        <div className="table-doubts" role="status" aria-label="Doubts about the newest version">
          <Caveats caveats={known.caveats} />
        </div>
      )}
      <div className={fill ? "table-fill" : "page"}>
        {tabs.some(([name]) => name === page) ? (
          children(subject, table, known)
        ) : (
          <Empty
            title={`This is not a crawled table, so the registry has no ${page === "schema" ? "schema" : "versions"} of it.`}
          >
            <TableLink name={table.table_name} id={null}>
              See its lineage
            </TableLink>
          </Empty>
        )}
      </div>
    </div>
  );
}

/** `latest` is another version after the next crawl, so the address gets its number. */
function useLatestPinned(latest: number | null): void {
  const search = useParameters();
  useEffect(() => {
    const loose = VERSION_PARAMETERS.filter((name) => search.get(name)?.toLowerCase() === "latest");
    if (latest !== null && loose.length > 0)
      go(addressWith(Object.fromEntries(loose.map((name) => [name, latest]))), { replace: true });
  }, [search, latest]);
}

export function StatusBadge({ status }: Pick<Description, "status">): ReactNode {
  if (status === null || status === "active") return null;
  const why = status === "missing" ? "The last crawl did not find it." : "Another table is now at its location.";
  return (
    <Badge tone="warning" title={why}>
      {status}
    </Badge>
  );
}

export function Tags({ tags }: { tags: readonly string[] }): ReactNode {
  return tags.map((tag) => (
    <Link key={tag} className="badge accent tag" href={addressOf("spread", { tag })} title={`See where ${tag} spreads`}>
      <Tag aria-hidden />
      <bdi>{tag}</bdi>
    </Link>
  ));
}

function ChosenVersion({
  version,
  table,
  known,
}: {
  version: string | null;
  table: Description;
  known: KnownVersions;
}): ReactNode {
  const { latest_version: latest, status } = table;
  if (latest === null) return <Unknown>no version could be read</Unknown>;
  const isSure = status === "active" && known.caveats.length === 0;
  const newest = isSure ? "newest" : status === "active" ? "newest read" : "last known";
  if (version === null || version.toLowerCase() === "latest")
    return (
      <Badge tone={isSure ? "plain" : "warning"}>
        {newest}: v{latest}
      </Badge>
    );
  const chosen = versionNumber(version);
  return (
    <span className="table-version">
      <Badge tone={isSure && chosen === latest ? "accent" : "warning"}>
        <History aria-hidden />{" "}
        {chosen === null
          ? "no such version"
          : inRanges(known.versions, chosen)
            ? `at v${chosen}`
            : `v${chosen} is not known`}
      </Badge>
      <Link href={addressWith(AT_NEWEST)}>
        Back to the {newest} (v{latest})
      </Link>
    </span>
  );
}

function NotFound({
  subject,
  failure,
  retry,
}: {
  subject: Subject;
  failure: RequestFailure;
  retry: () => void;
}): ReactNode {
  const isMisnamed = /^(?:unknown|ambiguous)-/.test(failure.code);
  const near = useAnswer<Page<SearchRow>>(
    "api/v1/search",
    isMisnamed ? { q: subject.name, kind: ["table", "object"], limit: 3 } : null,
  );
  return (
    <div className="page">
      <h1 className="unseen">{subject.name}</h1>
      <Failed failure={failure} retry={retry} />
      {isMisnamed && (
        <div className="row table-ways-out">
          {near.data?.rows.map((row) => (
            <Link key={row.table_id ?? row.table_name} className="button primary" href={addressOfMatch(row)}>
              Open {row.table_name}
            </Link>
          ))}
          <Link className="button" href={addressOf("tables")}>
            Browse the tables
          </Link>
        </div>
      )}
    </div>
  );
}
