// A list of any length. Only the rows in sight are in the page, and only their pages are fetched.
import type { ComponentChildren, VNode } from "preact";
import { useEffect, useId, useRef, useState } from "preact/hooks";
import { Failure, Waiting } from "./controls";
import { messageOf, useSize } from "./hooks";
import { classes } from "./text";

const ROW_HEIGHT = 26;
const PAGE_SIZE = 200;
const PAGES_KEPT = 40;
// Browsers limit an element's height, so past this a pixel of scrolling moves more than a pixel.
const TALLEST = 8_000_000;

export interface Page<Row> {
  rows: Row[];
  total: number;
}

interface Props<Row> {
  label: string;
  /** A class that lays out the columns. */
  columns: string;
  header: ComponentChildren;
  empty: VNode;
  /** Says what is listed. The list starts afresh when it changes. */
  query: string;
  edition: number;
  load: (offset: number, limit: number) => Promise<Page<Row>>;
  cells: (row: Row) => ComponentChildren;
  onOpen: (row: Row) => void;
  onTotal: (total: number | undefined) => void;
}

/** One request at a time, for what is in sight by then, so a drag queues nothing. */
function usePages<Row>({ load, edition }: Props<Row>, first: number, last: number) {
  const [pages, setPages] = useState(new Map<number, Page<Row> & { edition: number }>());
  const [error, setError] = useState<string>();
  const isBusy = useRef(false);
  const wanted = [first, last]
    .map((index) => Math.floor(index / PAGE_SIZE))
    .find((number) => pages.get(number)?.edition !== edition);
  useEffect(() => {
    if (wanted === undefined || isBusy.current || error !== undefined) return;
    isBusy.current = true;
    load(wanted * PAGE_SIZE, PAGE_SIZE)
      .finally(() => (isBusy.current = false))
      .then(
        (page) =>
          setPages((old) => new Map([...old].slice(-PAGES_KEPT)).set(wanted, { ...page, edition })),
        (failure: unknown) => setError(messageOf(failure)),
      );
  }, [wanted, pages, error, edition]);
  return {
    total: [...pages.values()].at(-1)?.total,
    rowAt: (index: number) => pages.get(Math.floor(index / PAGE_SIZE))?.rows[index % PAGE_SIZE],
    error,
    retry: () => setError(undefined),
  };
}

function Rows<Row>(props: Props<Row>) {
  const scroller = useRef<HTMLDivElement>(null);
  const id = useId();
  const { height } = useSize(scroller);
  const [scrolled, setScrolled] = useState(0);
  const [cursor, setCursor] = useState(0);
  const [length, setLength] = useState(0);

  const fullHeight = length * ROW_HEIGHT;
  const scale = fullHeight > TALLEST ? (fullHeight - height) / (TALLEST - height) : 1;
  const top = scrolled * scale;
  const first = Math.floor(top / ROW_HEIGHT);
  const end = Math.min(Math.ceil((top + height) / ROW_HEIGHT) + 1, length);
  const { total, rowAt, error, retry } = usePages(props, first, Math.max(end - 1, first));
  useEffect(() => {
    setLength(total ?? 0);
    props.onTotal(total);
  }, [total]);

  function onKeyDown(event: KeyboardEvent) {
    const screen = Math.floor(height / ROW_HEIGHT);
    const moves: Record<string, number> = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: screen,
      PageUp: -screen,
      End: length,
      Home: -length,
    };
    const row = rowAt(cursor);
    if (event.key === "Enter" && row) props.onOpen(row);
    const move = moves[event.key];
    if (move === undefined) return;
    event.preventDefault();
    const next = Math.max(0, Math.min(cursor + move, length - 1));
    setCursor(next);
    const lowest = (next + 1) * ROW_HEIGHT - height;
    scroller.current?.scrollTo(0, Math.min(Math.max(top, lowest), next * ROW_HEIGHT) / scale);
  }

  const rows = Array.from({ length: Math.max(end - first, 0) }, (_, step) => {
    const index = first + step;
    const row = rowAt(index);
    return (
      <div
        key={index}
        id={`${id}-${index}`}
        role="option"
        aria-posinset={index + 1}
        aria-setsize={length}
        aria-selected={index === cursor}
        class={classes("list-row", props.columns, !row && "pending")}
        onClick={() => {
          setCursor(index);
          if (row) props.onOpen(row);
        }}
      >
        {row && props.cells(row)}
      </div>
    );
  });
  return (
    <div class="list-body">
      <div
        ref={scroller}
        class="list-scroller"
        role="listbox"
        aria-label={props.label}
        aria-activedescendant={`${id}-${cursor}`}
        tabIndex={0}
        onScroll={(event) => setScrolled(event.currentTarget.scrollTop)}
        onKeyDown={onKeyDown}
      >
        <div class="list-extent" style={{ height: `${Math.min(fullHeight, TALLEST)}px` }}>
          <div style={{ transform: `translateY(${scrolled + first * ROW_HEIGHT - top}px)` }}>
            {rows}
          </div>
        </div>
      </div>
      {error !== undefined ? (
        <Failure error={error} retry={retry} />
      ) : total === undefined ? (
        <Waiting>Listing…</Waiting>
      ) : (
        total === 0 && props.empty
      )}
    </div>
  );
}

export function PagedList<Row>(props: Props<Row>) {
  return (
    <div class="list">
      <div class={`list-header ${props.columns}`}>{props.header}</div>
      <Rows key={props.query} {...props} />
    </div>
  );
}
