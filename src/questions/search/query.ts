import { unique } from "../../core/collections.js";
import { DeltaLineageError } from "../../core/errors.js";
import { fold } from "../../core/reference.js";
import { oneOf } from "../../core/words.js";
import { cached } from "../../graph/cache/cache.js";
import { nearest } from "../../graph/lookup/spellings.js";
import type { Reader } from "../../registry/snapshots/read.js";
import { unlistedTables } from "../listings/query.js";
import { type ColumnEntry, type Entry, requestIndex, searchIndex, writerIndex } from "./search-index.js";
import { type Matches, SEARCH_KINDS, SEARCH_LIMIT, type SearchOptions, type SearchRow } from "./types.js";

const GRADES = ["exact", "prefix", "word", "substring", "near"] as const;
const EXACT = 0;
const PREFIX = 1;
const WORD = 2;
const SUBSTRING = 3;
const NEAR = 4;
const NONE = Number.POSITIVE_INFINITY;
const LONGEST_TEXT = 500;
const MOST_WORDS = 12;
const SHORTEST_MISSPELLING = 4;
/** A column such as `id` is in every table. Its other places come last, so that they crowd out nothing. */
const PLACES_AT_FIRST = 5;

/** Enough of an id to be meant as one. Any single digit or letter is in most of them. */
const REQUEST_ID = /^(?:cr-[\da-f]*|[\da-f]{4,})$/;

/** Rows that rank alike. They are made only if they are shown. */
interface Hit {
  readonly rank: number;
  readonly count: number;
  readonly entry?: Entry;
  readonly rows: (most: number) => SearchRow[];
}

interface Wanted {
  readonly whole: string;
  readonly words: readonly string[];
}

const caveatsOf = cached(unlistedTables);

export async function search(reader: Reader, text: string, options: SearchOptions): Promise<Matches> {
  const { limit = SEARCH_LIMIT } = options;
  const kinds = options.kinds?.length ? options.kinds : SEARCH_KINDS;
  const whole = fold(text.trim());
  const wanted = { whole, words: unique(whole.split(/\s+/)) };
  check(wanted, kinds, limit);
  const [index, writers, requests, caveats] = await Promise.all([
    searchIndex(reader),
    kinds.includes("job") || kinds.includes("user") ? writerIndex(reader) : [],
    kinds.includes("request") && (kinds.length === 1 || REQUEST_ID.test(whole)) ? requestIndex(reader) : [],
    caveatsOf(reader),
  ]);
  const entries = [...index.nodes, ...writers, ...requests].filter(({ row }) => kinds.includes(row.kind));
  const columns = kinds.includes("column") ? index.columns : [];
  let hits = [
    ...entries.flatMap((entry) => entryHits(entry, wanted)),
    ...columns.flatMap((column) => columnHits(column, wanted)),
  ];
  if (hits.length === 0 && whole.length >= SHORTEST_MISSPELLING) hits = nearHits(whole, entries, columns);
  hits = eachJobOnce(hits);
  const rows: SearchRow[] = [];
  for (const hit of hits.sort((a, b) => a.rank - b.rank)) {
    if (rows.length === limit) break;
    for (const row of hit.rows(limit - rows.length)) rows.push(row);
  }
  return { rows, total: hits.reduce((sum, hit) => sum + hit.count, 0), caveats: [...caveats] };
}

/** A job that an import names is an object too. Where it has commits, their row stands for both, at the better rank. */
function eachJobOnce(hits: readonly Hit[]): Hit[] {
  const objects = new Map(
    hits.flatMap((hit) => (hit.entry?.row.type === "job" ? [[hit.entry.key, hit] as const] : [])),
  );
  const twins = new Set<Hit>();
  const ranked = hits.map((hit) => {
    if (hit.entry?.row.kind !== "job") return hit;
    const own = [hit.entry, ...hit.entry.others].flatMap(({ key }) => objects.get(key) ?? []);
    for (const twin of own) twins.add(twin);
    return { ...hit, rank: Math.min(hit.rank, ...own.map(({ rank }) => rank)) };
  });
  return ranked.filter((hit) => !twins.has(hit));
}

function check({ whole, words }: Wanted, kinds: readonly string[], limit: number): void {
  const refuse = (message: string, hint: string): never => {
    throw new DeltaLineageError("usage", message, hint);
  };
  if (whole === "") refuse("There is nothing to search for.", "Give part of a name.");
  if (whole.length > LONGEST_TEXT || words.length > MOST_WORDS)
    refuse("That is too long to search for.", `Give at most ${MOST_WORDS} words and ${LONGEST_TEXT} characters.`);
  if (!Number.isSafeInteger(limit) || limit < 0) refuse(`A limit of ${limit} is not possible.`, "Give a whole number.");
  const strange = kinds.find((kind) => !SEARCH_KINDS.some((known) => known === kind));
  if (strange !== undefined)
    refuse(`"${strange}" is not a kind of thing to search for.`, `Use ${oneOf(SEARCH_KINDS)}.`);
}

/** The last part of a dotted name counts as the name, as it does in every question. */
function gradeOf(key: string, part: string): number {
  let best = NONE;
  for (let at = key.indexOf(part); at !== -1; at = key.indexOf(part, at + 1)) {
    const before = key[at - 1] ?? ".";
    if (before === "." && at + part.length === key.length) return EXACT;
    best = Math.min(best, before === "." ? PREFIX : /[\p{L}\p{N}]/u.test(before) ? SUBSTRING : WORD);
  }
  return best;
}

/** Of several words, each must be in one of the keys. */
function gradeOfWords(keys: readonly string[], words: readonly string[]): number {
  let worst = WORD;
  for (const word of words) {
    worst = Math.max(worst, Math.min(...keys.map((key) => gradeOf(key, word))));
    if (worst === NONE) break;
  }
  return worst;
}

function gradeOfName(key: string, { whole, words }: Wanted): number {
  const grade = gradeOf(key, whole);
  return words.length > 1 && grade > WORD ? gradeOfWords([key], words) : grade;
}

/** By grade, then by kind. `behind` puts it after every hit that has less. */
function rankOf(grade: number, kind: SearchRow["kind"], behind = 0): number {
  return (behind * GRADES.length + grade) * SEARCH_KINDS.length + SEARCH_KINDS.indexOf(kind);
}

function hitOn(entry: Entry, grade: number, matched: string | null = null): Hit {
  const { row } = entry;
  // Every table's location has the lake's name in it.
  const behind = matched !== null && grade !== EXACT ? 1 : 0;
  const rows = (): SearchRow[] => [{ ...row, match: GRADES[grade] ?? "near", matched }];
  return { rank: rankOf(grade, row.kind, behind) + (matched === null ? 0 : 0.5), count: 1, entry, rows };
}

function entryHits(entry: Entry, wanted: Wanted): Hit[] {
  const grade = gradeOfName(entry.key, wanted);
  let hit = grade === NONE ? undefined : hitOn(entry, grade);
  for (const other of entry.others) {
    const { whole, words } = wanted;
    const byWords = words.length > 1 ? gradeOfWords([entry.key, other.key], words) : NONE;
    // A pasted location may end in a slash.
    const own = whole === `${other.key}/` ? EXACT : Math.min(gradeOf(other.key, whole), byWords);
    const found = own === NONE ? undefined : hitOn(entry, own, other.text);
    if (found && found.rank < (hit?.rank ?? NONE)) hit = found;
  }
  return hit ? [hit] : [];
}

function hitOnPlaces(places: ColumnEntry["places"], grade: number, behind = 0): Hit {
  const rows = (most: number): SearchRow[] =>
    places.slice(0, most).map(({ name, type, node }) => ({
      ...node.row,
      kind: "column",
      name,
      detail: type,
      match: GRADES[grade] ?? "near",
      matched: null,
    }));
  // `order` more likely means raw_orders than the start of order_id.
  return {
    rank: rankOf(grade === PREFIX ? WORD : grade, "column", behind) - (grade === PREFIX ? 0.5 : 0),
    count: places.length,
    rows,
  };
}

function hitsEverywhere({ places }: ColumnEntry, grade: number): Hit[] {
  return [hitOnPlaces(places.slice(0, PLACES_AT_FIRST), grade), hitOnPlaces(places.slice(PLACES_AT_FIRST), grade, 2)];
}

function columnHits(column: ColumnEntry, wanted: Wanted): Hit[] {
  const own = gradeOfName(column.key, wanted);
  if (own !== NONE) return hitsEverywhere(column, own);
  const readings = withTable(column.key, wanted);
  if (readings.length === 0) return [];
  const byGrade = GRADES.map((): ColumnEntry["places"][number][] => []);
  for (const place of column.places) byGrade[Math.min(...readings.map((grade) => grade(place.node)))]?.push(place);
  return byGrade.flatMap((places, grade) => (places.length > 0 ? [hitOnPlaces(places, grade)] : []));
}

/** The ways in which the text names this column and a table. Each grades a table. */
function withTable(key: string, { whole, words }: Wanted): ((table: Entry) => number)[] {
  const readings = [...whole.matchAll(/(?<=.)\./g)].flatMap(({ index }) => {
    const table = whole.slice(0, index);
    const column = whole.slice(index + 1);
    const own = column === "" ? PREFIX : gradeOf(key, column);
    const byName = (node: Entry): number =>
      node.others.some((other) => other.key === table) ? EXACT : gradeOf(node.key, table);
    return own === NONE ? [] : [(node: Entry): number => Math.max(own, byName(node))];
  });
  const byWords = (node: Entry): number => gradeOfWords([key, node.key], words);
  return words.length > 1 && words.some((word) => key.includes(word)) ? [...readings, byWords] : readings;
}

function nearHits(whole: string, entries: readonly Entry[], columns: readonly ColumnEntry[]): Hit[] {
  const keys = nearest(whole, unique([...entries, ...columns].map(({ key }) => key)));
  return keys.flatMap((near) => [
    ...entries.filter(({ key }) => key === near).map((entry) => hitOn(entry, NEAR)),
    ...columns.filter(({ key }) => key === near).flatMap((column) => hitsEverywhere(column, NEAR)),
  ]);
}
