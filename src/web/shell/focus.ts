/** Keeps the keyboard's place when what it was on goes away. */
import { type RefObject, useEffect, useRef } from "react";

const CONTROLS = "a[href], button, input, select, summary";

const nameOf = (element: Element): string => `${element.tagName} ${element.ariaLabel ?? element.textContent}`;

/** A control that was drawn anew gets the focus back, and else the nearest part of the page that is left does. */
function watchFocus(main: HTMLElement): () => void {
  // From the focused element up to `main`.
  let path: HTMLElement[] = [];
  let name = "";
  const note = (event: FocusEvent): void => {
    const all = event.composedPath().filter((each) => each instanceof HTMLElement);
    path = all.slice(0, all.indexOf(main) + 1);
    name = path[0]?.matches(CONTROLS) ? nameOf(path[0]) : "";
  };
  const restore = (): void => {
    if (document.activeElement !== document.body || path[0]?.isConnected !== false) return;
    const place = path.find((each) => each.offsetHeight > 0) ?? main;
    const twin = [...place.querySelectorAll<HTMLElement>(CONTROLS)].find((each) => nameOf(each) === name);
    if (!twin && !place.hasAttribute("tabindex")) {
      place.tabIndex = -1;
      place.addEventListener("blur", () => place.removeAttribute("tabindex"), { once: true });
    }
    (twin ?? place).focus({ preventScroll: true });
  };
  // A frame later, so that a part which knows better, such as the graph's panel, comes first.
  const observer = new MutationObserver(() => path[0]?.isConnected === false && requestAnimationFrame(restore));
  observer.observe(main, { childList: true, subtree: true });
  document.addEventListener("focusin", note);
  return () => {
    observer.disconnect();
    document.removeEventListener("focusin", note);
  };
}

/** A new page also starts at its top. */
export function useKeptFocus(page: string): RefObject<HTMLElement | null> {
  const main = useRef<HTMLElement>(null);
  useEffect(() => (main.current ? watchFocus(main.current) : undefined), []);
  useEffect(() => {
    main.current?.scrollTo(0, 0);
  }, [page]);
  return main;
}
