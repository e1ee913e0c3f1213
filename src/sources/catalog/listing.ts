/** Walks a catalog service, and withdraws only what a whole listing shows to be gone. */
import pLimit from "p-limit";
import { holdsCredentials } from "../../core/access.js";
import { allEnded } from "../../core/collections.js";
import { type DeltaLineageError, hasCode } from "../../core/errors.js";
import { asObject, type Json, type JsonObject } from "../../core/json.js";
import { fold } from "../../core/reference.js";
import { counted } from "../../core/words.js";
import { redactLocation } from "../../redaction/redacted.js";
import { keptSql } from "../../redaction/sql-privacy.js";
import type { ImportSession } from "../import-session.js";
import { catalogEntry } from "./read.js";

const REQUESTS_AT_ONCE = 4;
/** After this many in a row, the service counts as down. */
const MOST_FAILURES = 3;

/** A topic's parts: the service, which one of them, and the names from the top down. */
export type Scope = readonly string[];

const topicOf = (scope: Scope): string => scope.map((part) => part.replace(/[%/]/g, encodeURIComponent)).join("/");

export class CatalogListing {
  private readonly limit = pLimit(REQUESTS_AT_ONCE);
  private readonly unseen: string[] = [];
  private readonly listed: string[] = [];
  private failures = 0;
  private outage: DeltaLineageError | undefined;
  private blindViews = 0;

  constructor(
    private readonly session: ImportSession,
    private readonly origin: string,
  ) {}

  /** Null where this part could not be read, which is a rejection. Bad credentials end the import. */
  async read<Result>(scope: Scope, label: string, request: () => Promise<Result>): Promise<Result | null> {
    try {
      return await this.limit(async () => {
        if (this.outage) throw this.outage;
        try {
          const result = await request();
          this.failures = 0;
          return result;
        } catch (error) {
          if (
            hasCode(error, "bad-credentials") ||
            (hasCode(error, "storage-failed") && ++this.failures >= MOST_FAILURES)
          )
            this.outage = error;
          throw error;
        }
      });
    } catch (error) {
      if (!hasCode(error, "access-denied", "not-found", "bad-input", "storage-failed")) throw error;
      this.reject(scope, `${label} was left as it was. ${error.message} ${error.hint}`);
      return null;
    }
  }

  /** What the registry has of `scope` stays. */
  reject(scope: Scope, message: string): void {
    this.session.reject(this.origin, null, message);
    this.session.spare("catalog", topicOf(scope));
    this.unseen.push(`${topicOf(scope)}/`);
  }

  add(scope: Scope, body: JsonObject): void {
    const entry = catalogEntry(body);
    if (entry?.isDerived && entry.query === null && entry.dependencies === null) this.blindViews++;
    this.session.add({ kind: "catalog", topic: topicOf(scope), body, origin: this.origin });
  }

  /** Works on each item that has a name. Where one has none, the listing cannot show what is gone. */
  async each(
    scope: Scope,
    items: readonly JsonObject[],
    key: string,
    work: (name: string, item: JsonObject) => Promise<void>,
  ): Promise<void> {
    await allEnded(
      items.map(async (item) => {
        const name = item[key];
        if (typeof name === "string" && name !== "") return work(name, item);
        this.reject([...scope, ""], "An entry with no name was left out. Check the server.");
      }),
    );
  }

  /** Everything directly under `scope` was listed, and none of it was filtered out. */
  complete(scope: Scope): void {
    this.listed.push(`${topicOf(scope)}/`);
  }

  /** `tableDepth` is the length of a table's scope. One that failed is spared by itself, and holds up no other. */
  finish(tableDepth: number): void {
    const holes = this.unseen.filter((topic) => topic.split("/").length <= tableDepth || topic.endsWith("//"));
    const whole = this.listed.filter((prefix) => !holes.some((hole) => hole.startsWith(prefix))).sort();
    let last: string | undefined;
    for (const prefix of whole) {
      if (last === undefined || !prefix.startsWith(last)) this.session.covers("catalog", (last = prefix), this.origin);
    }
    if (this.blindViews > 0) {
      this.session.caveats.add(
        `The catalog shows no definition for ${counted(this.blindViews, "view")}, so the sources are unknown.`,
      );
    }
    if (this.session.records === 0 && this.session.rejected === 0)
      this.session.caveats.add("The catalog listed no table. It lists only those that the caller may see.");
  }

  /** A filter that matches nothing is most likely misspelled. */
  requireMatches(filter: NameFilter, what: string): void {
    for (const pattern of filter.unmatched())
      this.session.reject(this.origin, null, `No ${what} that could be listed matches "${pattern}". Check the name.`);
  }

  sql(text: Json | undefined, dialect: string): string | undefined {
    const { hasher } = this.session;
    return typeof text === "string" ? keptSql(text, dialect, hasher) : undefined;
  }

  /** A JDBC URL is no location, and may hold a password in any form. */
  location(text: Json | undefined): string | undefined {
    const { hasher } = this.session;
    if (typeof text !== "string" || holdsCredentials(text) || !/^(?:\/|[a-z][a-z0-9+.-]*:\/)/i.test(text))
      return undefined;
    return hasher ? redactLocation(text, hasher) : text;
  }
}

/** Names in any letter case, in which `*` stands for any text. */
export class NameFilter {
  private readonly patterns: { text: string; test: RegExp; isMatched: boolean }[];

  constructor(texts: readonly string[] = []) {
    this.patterns = texts.map((text) => {
      const source = fold(text).replace(/[^\p{L}\p{N}_*-]/gu, (char) => `\\u{${char.codePointAt(0)?.toString(16)}}`);
      return { text, test: new RegExp(`^${source.replace(/\*+/g, ".*")}$`, "su"), isMatched: false };
    });
  }

  get isOpen(): boolean {
    return this.patterns.length === 0;
  }

  /** `spellings` are the names of one thing. */
  allows(...spellings: string[]): boolean {
    const matching = this.patterns.filter(({ test }) => spellings.some((name) => test.test(fold(name))));
    for (const pattern of matching) pattern.isMatched = true;
    return this.isOpen || matching.length > 0;
  }

  /** Whether it is asked for by its very name. */
  names(...spellings: string[]): boolean {
    return this.patterns.some(({ text }) => spellings.some((name) => fold(name) === fold(text)));
  }

  unmatched(): string[] {
    return this.patterns.filter(({ isMatched }) => !isMatched).map(({ text }) => text);
  }
}

/** The members that `keys` matches, in one order whatever the service's. */
export function picked(value: Json | undefined, keys: RegExp): JsonObject {
  const entries = Object.entries(asObject(value)).filter(([key, member]) => keys.test(key) && member !== null);
  return Object.fromEntries(entries.sort(([a], [b]) => (a < b ? -1 : 1)));
}
