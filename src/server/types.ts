/** What the server is told, and what it tells the page. */
import type { SecretSource } from "../core/access.js";
import type { Diff } from "../questions/diff/types.js";

export const DEFAULT_PORT = 7410;

export interface Token extends SecretSource {
  /** Who uses it. It is the name on whatever they do. */
  readonly name: string;
  /** The token's hash in hexadecimal, in place of the token itself. */
  readonly sha256?: string;
  readonly readOnly: boolean;
  /** For a job: it may post OpenLineage events, and do nothing else. */
  readonly eventsOnly?: boolean;
}

export interface SignOnProxy {
  readonly userHeader: string;
  /** The addresses and networks that the proxy connects from. */
  readonly addresses: readonly string[];
  /** The users who may write. `*` is all. */
  readonly writers: readonly string[];
}

export interface ServerSettings {
  readonly host?: string;
  readonly port?: number;
  /** The names by which people reach the server. */
  readonly allowedHosts?: readonly string[];
  readonly tokens?: readonly Token[];
  readonly proxy?: SignOnProxy;
  /** In seconds. */
  readonly queryTimeout?: number;
}

export interface Caller {
  /** Null on a loopback server that asks for no sign-in. */
  readonly name: string | null;
  readonly can_write: boolean;
  readonly via: "loopback" | "token" | "cookie" | "proxy";
}

export type Session =
  | {
      readonly caller: Caller;
      /** Changes with each publish. Null while there is no registry. */
      readonly edition: string | null;
    }
  | { readonly caller: null; readonly takes_tokens: boolean };

/** A diff with one page of each list of files. */
export interface DiffPage extends Diff {
  /** The added files on all pages. */
  files_added_total: number | null;
  /** The removed files on all pages. */
  files_removed_total: number | null;
  /** The `offset` of the next page. Null on the last. */
  next_offset: number | null;
}

export interface Failure {
  error: {
    /** A stable name for the kind of failure, such as `unknown-table`. */
    code: string;
    /** The cause. */
    message: string;
    /** The fix. */
    hint: string;
  };
}

/** The explorer's pages. Each is one path segment, so that relative addresses work on all. */
export const PAGES = [
  "",
  "tables",
  "activity",
  "problems",
  "graph",
  "versions",
  "schema",
  "taint",
  "impact",
  "spread",
  "insights",
  "changes",
] as const;
export type PageName = (typeof PAGES)[number];

/** All but `accepted` is as OpenLineage's HTTP API has it. */
export interface BatchAnswer {
  /** How many events were stored. */
  accepted: number;
  status: "success" | "partial_success";
  summary: { received: number; successful: number; failed: number; retriable: number; non_retriable: number };
  /** `index` counts from 0. */
  failed_events: { index: number; reason: string; retriable: boolean }[];
}
