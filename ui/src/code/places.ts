// Where the user is in a program, and how they move.
import { useRef, useState } from "preact/hooks";

export const PANES = [
  "code",
  "assembly",
  "blocks",
  "graph",
  "functions",
  "search",
  "data",
  "types",
] as const;
export type Pane = (typeof PANES)[number];

export interface Place {
  pane: Pane;
  /** As the tools take it. An address inside a function means that line. */
  target?: string;
  /** Chooses among the lines that share the address. */
  line?: number;
  /** Means the line that names what is at this address. */
  uses?: string;
  /** The nearest line will do, as it does when the user changes panes. */
  near?: boolean;
}

export interface Navigator {
  place: Place;
  /** Differs for each entry of the history, even if two have one place. */
  visit: string;
  go: (place: Place) => void;
  /** Says where the current entry is to open again. Nothing moves. */
  amend: (place: Place) => void;
  back?: () => void;
  forward?: () => void;
}

export interface Point {
  addr: string;
  line?: number;
  /** The string or variable that is chosen there. */
  datum?: string;
}

/** What each pane is given. */
export interface PaneProps {
  place: Place;
  target: string;
  visit: string;
  go: (place: Place) => void;
  /** Reports where the user is, for the history, for the other panes and for the bytes. */
  onPoint: (point: Point) => void;
}

let visits = 0;

/** A history of its own, for a view, which must leave the browser's alone. */
export function useHistory(start: Place): Navigator {
  const entry = (place: Place) => ({ place, visit: String(++visits) });
  const entries = useRef([entry(start)]).current;
  const [shown, setShown] = useState({ index: 0, ...(entries[0] ?? entry(start)) });
  const step = (index: number) => {
    const found = entries[index];
    return found && (() => setShown({ index, ...found }));
  };
  return {
    ...shown,
    go(place) {
      entries.splice(shown.index + 1, Infinity, entry(place));
      step(shown.index + 1)?.();
    },
    amend(place) {
      const current = entries[shown.index];
      if (current?.visit === shown.visit) current.place = place;
    },
    back: step(shown.index - 1),
    forward: step(shown.index + 1),
  };
}
