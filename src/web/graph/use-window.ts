/** Moves the window on the graph, as the layout, the address and the window's size change. */
import { useReactFlow, type Viewport } from "@xyflow/react";
import { type RefObject, useEffect, useLayoutEffect, useRef, useState } from "react";
import type { Scene } from "../../questions/scene/types.js";
import type { Frame, Layout } from "./layout.js";
import { firstView, isInSight, pathBounds, revealing, type Room, wholeView } from "./viewport.js";

interface GraphWindow {
  readonly ref: RefObject<HTMLDivElement | null>;
  /** Null until the window has a size. */
  readonly first: Viewport | null;
  readonly reveal: (frames: readonly Frame[]) => void;
  readonly showAll: () => void;
  /** From then on the view is the reader's, and a change of size leaves it alone. */
  readonly hold: () => void;
}

/** `news` is what the layout added, and `chosen` the route whose panel is open. */
export function useWindow(scene: Scene, layout: Layout, news: readonly Frame[], chosen: string | null): GraphWindow {
  const flow = useReactFlow();
  const ref = useRef<HTMLDivElement>(null);
  const isHeld = useRef(false);
  const [first, setFirst] = useState<Viewport | null>(null);
  const [size, setSize] = useState("");
  const room = (): Room => {
    const { width, height, top } = ref.current?.getBoundingClientRect() ?? new DOMRect();
    const notices = ref.current?.closest(".graph-main")?.querySelector(".graph-notices")?.getBoundingClientRect();
    return { width, height, top: notices?.height ? Math.max(0, notices.bottom - top) : 0 };
  };
  const move = (to: Viewport): void => {
    const duration = matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : 250;
    const from = flow.getViewport();
    if (from.x !== to.x || from.y !== to.y || from.zoom !== to.zoom)
      void flow.setViewport(to, { duration, interpolate: "linear" });
  };
  const reveal = (frames: readonly Frame[]): void => move(revealing(frames, flow.getViewport(), room()));
  const route = layout.routes.find(({ id }) => id === chosen);
  const ends = route ? [route.source, route.target] : [];
  const opening = (): Viewport =>
    firstView(layout, room(), route ? ends : [scene.column?.node ?? scene.nodes[0]?.key ?? ""]);

  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => setSize(JSON.stringify(room())));
    if (ref.current) observer.observe(ref.current);
    return () => observer.disconnect();
  }, []);
  // A phone is turned, a panel opens, or the banner of an outage goes.
  useLayoutEffect(() => {
    if (room().width === 0 || room().height === 0) return;
    if (first === null) setFirst(opening());
    else if (!isHeld.current) void flow.setViewport(opening());
  }, [size]);

  const lit = JSON.stringify(scene.column);
  const lastLit = useRef(lit);
  useEffect(() => {
    const path = lit === lastLit.current ? null : pathBounds(layout);
    lastLit.current = lit;
    if (path && !isInSight(path, flow.getViewport(), room())) move(opening());
    else if (news.length > 0) reveal(news);
  }, [news]);
  // The panel takes some of the window, and must not hide what it tells of.
  useEffect(() => {
    if (first && route) reveal(ends.flatMap((id) => layout.frames.get(id) ?? []));
  }, [chosen]);

  const hold = (): void => {
    isHeld.current = true;
  };
  return { ref, first, reveal, showAll: () => void flow.setViewport(wholeView(layout, room())), hold };
}
