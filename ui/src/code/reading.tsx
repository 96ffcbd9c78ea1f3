// How far the user had got on each visit to a pane, for Back and Forward.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

const FIRST_ROWS = 200;

export const positions = new Map<string, number>();
const limits = new Map<string, number>();

/** How many rows to ask for, and the button that raises it. */
export function useLimit(visit: string) {
  const [limit, setLimit] = useState(limits.get(visit) ?? FIRST_ROWS);
  limits.set(visit, limit);
  const showMore = (
    <p>
      <button class="link" onClick={() => setLimit(5 * limit)}>
        Show more
      </button>
    </p>
  );
  return { limit, showMore };
}

export function Rows({ visit, children }: { visit: string; children: ComponentChildren }) {
  const box = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => box.current?.scrollTo(0, positions.get(visit) ?? 0), []);
  // Scrolling is only reported with the next frame, by when a click may have left the pane.
  const remember = () => box.current?.isConnected && positions.set(visit, box.current.scrollTop);
  return (
    <div
      ref={box}
      class="data"
      tabIndex={0}
      data-home
      onScroll={remember}
      onClickCapture={remember}
    >
      {children}
    </div>
  );
}
