/** The address holds all that a page shows, so that a pasted link shows the same. */
import { useMemo, useSyncExternalStore } from "react";
import type { PageName } from "../server/types.js";

type Value = string | number | boolean | null | undefined;
/** Null, undefined, false and empty text leave a parameter out. A list repeats it. */
export type Parameters = Readonly<Record<string, Value | readonly Value[]>>;

export function searchOf(parameters: Parameters, from = ""): string {
  const search = new URLSearchParams(from);
  for (const [name, values] of Object.entries(parameters)) {
    search.delete(name);
    for (const value of [values].flat()) if (value || value === 0) search.append(name, String(value));
  }
  return search.size === 0 ? "" : `?${search}`;
}

export function addressOf(page: PageName, parameters: Parameters = {}): string {
  return `./${page}${searchOf(parameters)}`;
}

/** This page's address, with some parameters changed. */
export function addressWith(changes: Parameters): string {
  return `./${currentPage()}${searchOf(changes, location.search)}`;
}

/** `replace` suits small changes, such as typing, that Back should skip. */
export function go(address: string, { replace = false } = {}): void {
  // The same address twice would make Back seem to do nothing.
  const isSame = new URL(address, location.href).href === location.href;
  history[replace || isSame ? "replaceState" : "pushState"](null, "", address);
  dispatchEvent(new PopStateEvent("popstate"));
}

function currentPage(): string {
  return decodeURI(location.pathname.slice(location.pathname.lastIndexOf("/") + 1));
}

function subscribe(onChange: () => void): () => void {
  addEventListener("popstate", onChange);
  return () => removeEventListener("popstate", onChange);
}

export function usePage(): string {
  return useSyncExternalStore(subscribe, currentPage);
}

export function useParameters(): URLSearchParams {
  const search = useSyncExternalStore(subscribe, () => location.search);
  return useMemo(() => new URLSearchParams(search), [search]);
}

/** Reads `v2` or `2`. Anything else, such as `latest`, is null. */
export function versionNumber(version: string | null): number | null {
  const digits = /^v?(\d{1,15})$/i.exec(version ?? "")?.[1];
  return digits === undefined ? null : Number(digits);
}

/** The table or other object that a page is about. */
export interface Subject {
  readonly name: string;
  /** What to ask the server for: the id where the link has one, since a name can pass to another table. */
  readonly reference: string;
  readonly version: string | null;
  /** What carries it to another page. */
  readonly parameters: Parameters;
}

export function useSubject(): Subject | null {
  const search = useParameters();
  return useMemo(() => {
    const [table, id, version] = [search.get("table"), search.get("id"), search.get("version") || null];
    const [name, reference] = [table || id, id || table];
    return name && reference ? { name, reference, version, parameters: { table, id, version } } : null;
  }, [search]);
}
