import type { AnchorHTMLAttributes, ReactNode } from "react";
import { shortened, visible } from "../../core/visible.js";
import type { PageName } from "../../server/types.js";
import { addressOf, go, type Parameters } from "../address.js";

/** A real link, so that it can be copied or opened in a new tab. */
export function Link({
  href,
  onClick,
  ...rest
}: AnchorHTMLAttributes<HTMLAnchorElement> & { href: string }): ReactNode {
  return (
    <a
      {...rest}
      href={href}
      onClick={(event) => {
        onClick?.(event);
        if (event.defaultPrevented || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
        event.preventDefault();
        go(href);
      }}
    />
  );
}

const LONGEST_NAME = 90;

interface TableLinkProps {
  /** With its type in front, for a report and its like. */
  readonly name: string;
  /** Null for what is no crawled table. */
  readonly id: number | null;
  readonly page?: PageName;
  readonly parameters?: Parameters;
  /** What to show in place of the name. */
  readonly children?: string;
}

export function TableLink({ name, id, page = "graph", parameters, children }: TableLinkProps): ReactNode {
  const text = children ?? name;
  const short = shortened(text, LONGEST_NAME);
  return (
    <Link
      className="name"
      title={short === text ? undefined : text}
      href={addressOf(page, { table: name, id, ...parameters })}
    >
      {visible(short)}
    </Link>
  );
}

export function VersionLink({ name, id, version }: { name: string; id: number; version: number }): ReactNode {
  return (
    <TableLink name={name} id={id} page="versions" parameters={{ version }}>
      {`v${version}`}
    </TableLink>
  );
}
