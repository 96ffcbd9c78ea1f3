// Where the user is in a program, and how they move.
import { useState } from "preact/hooks";

export const PANES = ["code", "assembly", "graph", "functions", "data"] as const;
export type Pane = (typeof PANES)[number];

export interface Place {
  pane: Pane;
  /** As the tools take it. An address inside a function means that line. */
  target?: string;
}

export interface Navigator {
  place: Place;
  /** `from` is the line that is being left, to which Back will return. */
  go: (place: Place, from?: string) => void;
  back?: () => void;
  forward?: () => void;
}

/** What each pane is given. */
export interface PaneProps {
  target: string;
  go: (place: Place) => void;
  /** Reports the address that the user is at, so that another pane can open at the same place. */
  onPoint: (addr: string) => void;
}

/** A history of its own, for a view, which must leave the browser's alone. */
export function useHistory(start: Place): Navigator {
  const [{ places, index }, setHistory] = useState({ places: [start], index: 0 });
  const place = places[index] ?? start;
  const step = (by: number) =>
    places[index + by] && (() => setHistory({ places, index: index + by }));
  return {
    place,
    go: (next, from) =>
      setHistory({
        places: [...places.slice(0, index), { ...place, target: from ?? place.target }, next],
        index: index + 1,
      }),
    back: step(-1),
    forward: step(1),
  };
}
