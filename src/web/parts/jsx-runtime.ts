/**
 * The build puts this in the place of React's own. Every text that an element shows passes through it, so no page can
 * forget to spell out a direction mark. Values and addresses keep theirs, since they are sent back to the server.
 */
import type { ElementType, Key, ReactElement } from "react";
import * as react from "react/jsx-runtime";
import { visibleMarks } from "../../core/visible.js";

type Props = Record<string, unknown>;

const SHOWN = ["children", "title", "aria-label", "placeholder", "alt", "data-label"];

function shown(value: unknown): unknown {
  if (typeof value === "string") return visibleMarks(value);
  return Array.isArray(value) ? value.map(shown) : value;
}

export const { Fragment } = react;

export function jsx(type: ElementType, props: Props, key?: Key): ReactElement {
  // The compiler makes `props` anew for each call.
  if (typeof type === "string" || type === Fragment)
    for (const name of SHOWN) if (name in props) props[name] = shown(props[name]);
  return react.jsx(type, props, key);
}

export const jsxs = jsx;
