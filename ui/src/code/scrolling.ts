import type { RefObject } from "preact";
import { useLayoutEffect } from "preact/hooks";

/** Keeps the current line in sight. scrollIntoView would also scroll the chat around a view. */
export function useCurrentLineInSight(scroller: RefObject<HTMLElement>, line: number | undefined) {
  useLayoutEffect(() => {
    const box = scroller.current;
    const current = box?.querySelector<HTMLElement>(".current");
    if (!box || !current) return;
    const top = current.offsetTop;
    const lowest = top + current.offsetHeight - box.clientHeight;
    const nearest = Math.min(Math.max(box.scrollTop, lowest), top);
    const isJump = Math.abs(nearest - box.scrollTop) > 2 * current.offsetHeight;
    box.scrollTop = isJump ? top - box.clientHeight / 3 : nearest;
  }, [line]);
}

const STEPS: Record<string, number> = {
  ArrowDown: 1,
  ArrowUp: -1,
  PageDown: 20,
  PageUp: -20,
  End: Infinity,
  Home: -Infinity,
};

/** The line that a key leads to, if it is one that moves. */
export function lineAfterKey(key: string, line: number | undefined, count: number) {
  const step = STEPS[key];
  return step && Math.max(0, Math.min((line ?? -1) + step, count - 1));
}
