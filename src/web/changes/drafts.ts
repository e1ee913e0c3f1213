/** What a person has typed and not yet sent. The tab keeps it through a reload, a sign-in and a restart of the server. */
import { useState } from "react";

const PREFIX = "delta-lineage-draft";

type Fields = Readonly<Record<string, string | undefined>>;

/** For a browser that keeps nothing. It lasts until a reload. */
const inMemory = new Map<string, string>();

function read(key: string): Fields {
  try {
    return JSON.parse(inMemory.get(key) ?? sessionStorage.getItem(key) ?? "{}") as Fields;
  } catch {
    return {};
  }
}

function write(key: string, fields: Fields): void {
  const text = Object.values(fields).some(Boolean) ? JSON.stringify(fields) : null;
  inMemory.delete(key);
  try {
    if (text === null) sessionStorage.removeItem(key);
    else sessionStorage.setItem(key, text);
  } catch {
    if (text !== null) inMemory.set(key, text);
  }
}

export function hasDrafts(): boolean {
  try {
    return inMemory.size > 0 || Object.keys(sessionStorage).some((key) => key.startsWith(PREFIX));
  } catch {
    return false;
  }
}

export interface Draft {
  readonly fields: Fields;
  /** It was there when the form opened, and has not been touched since. */
  readonly isRestored: boolean;
  /** The fields at this moment, which may be ahead of those that are drawn. */
  stored(): Fields;
  /** Returns all the fields. */
  change(fields: Fields): Fields;
  clear(): void;
}

/** Each name has its own, so that the next person at the tab is not handed another's words. */
export function useDraft(name: string, ...subject: readonly (string | number)[]): Draft {
  // Servers under two path prefixes share one store.
  const key = PREFIX + JSON.stringify([new URL(".", location.href).pathname, name, ...subject]);
  const [last, setLast] = useState<{ key: string; fields: Fields } | null>(null);
  const fields = last?.key === key ? last.fields : read(key);
  const set = (all: Fields): Fields => {
    write(key, all);
    setLast({ key, fields: all });
    return all;
  };
  return {
    fields,
    isRestored: last?.key !== key && Object.keys(fields).length > 0,
    stored: () => read(key),
    change: (some) => set({ ...read(key), ...some }),
    clear: () => void set({}),
  };
}
