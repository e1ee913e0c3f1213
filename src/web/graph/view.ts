/** What the address says of the graph, and the changes that its controls make to it. */
import type { SceneEdge, SceneNode, Side } from "../../questions/scene/types.js";
import { addressWith, go, type Parameters, type Subject } from "../address.js";

const SIDE_PARAMETER = { upstream: "up", downstream: "down" } as const;

/** The side panel shows one thing at a time. */
export const NO_PANEL = { edge: null, write: null, list: null, filter: null, offset: null } as const;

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
