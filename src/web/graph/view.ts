/** What the address says of the graph, and the changes that its controls make to it. */
import type { SceneEdge, SceneNode, Side } from "../../questions/scene/types.js";
import { addressWith, go, type Parameters, type Subject } from "../address.js";

const SIDE_PARAMETER = { upstream: "up", downstream: "down" } as const;

/** Another time has other writes. Only links from release 0.1 have an `offset`. */
export const NO_WRITE = { write: null, offset: null } as const;

/** The side panel shows one thing at a time. */
export const NO_PANEL = { ...NO_WRITE, edge: null, list: null, filter: null } as const;

/** Release 0.1 named a write by its place among the newest, or as the first of a page. */
export function isPlaceOfWrite(search: URLSearchParams): boolean {
  const write = search.get("write");
  return write ? /^\d+$/.test(write) : Number(search.get("offset")) > 0;
}

/** A crawled table's key is its id in base 36. */
export function tableIdOf(key: string): number | null {
  const id = /^[\da-z]+$/.test(key) ? Number.parseInt(key, 36) : Number.NaN;
  return Number.isSafeInteger(id) ? id : null;
}

export function sceneParameters({ reference, version }: Subject, search: URLSearchParams): Parameters {
  return {
    subject: reference,
    version,
    follow: version !== null && search.has("follow"),
    upstream: search.get("up"),
    downstream: search.get("down"),
    ...Object.fromEntries(["column", "of", "direct", "open", "pin"].map((name) => [name, search.get(name)])),
  };
}

export function change(changes: Parameters, options?: { replace: boolean }): void {
  go(addressWith(changes), options);
}

function keysWith(parameter: string, key: string, entry: string | null): Parameters {
  const keys = new URLSearchParams(location.search).get(parameter)?.split(".") ?? [];
  const others = keys.filter((each) => each !== key && each !== `-${key}`);
  return { [parameter]: [...others, entry].filter(Boolean).join(".") };
}

export function setExpanded(key: string, side: Side, isExpanded: boolean): void {
  change(keysWith(SIDE_PARAMETER[side], key, isExpanded ? key : `-${key}`));
}

export function setListed(parameter: "open" | "pin", key: string, isListed: boolean): void {
  change(keysWith(parameter, key, isListed ? key : null));
}

export function setColumnFilter(key: string, text: string): void {
  const others = new URLSearchParams(location.search).getAll("find").filter((each) => !each.startsWith(`${key}.`));
  change({ find: [...others, text && `${key}.${text}`] }, { replace: true });
}

export const edgeKey = ({ source, target }: Pick<SceneEdge, "source" | "target">): string => `${source}.${target}`;
export const foldKey = ({ key }: SceneNode, side: Side): string => `${key}.${SIDE_PARAMETER[side]}`;
