import type { KeyboardEvent } from "react";

/** The arrows, Home and End move the focus among a toolbar's links and buttons. */
export function moveAlong(event: KeyboardEvent<HTMLElement>): void {
  const stops = [...event.currentTarget.querySelectorAll<HTMLElement>("a, button")];
  const at = stops.findIndex((stop) => stop === event.target);
  const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: stops.length - 1 }[event.key];
  if (to === undefined || event.altKey || event.metaKey) return;
  event.preventDefault();
  stops[to]?.focus();
}
