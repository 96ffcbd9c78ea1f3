// Lines of code: scrolling, moving by keyboard, and finding. Only those near the eye are in the page.
import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { IconButton } from "../base/controls";
import { useSettled } from "../base/hooks";
import { count } from "../base/text";
import { positions } from "./reading";

// code.css has the same two.
const LINE_HEIGHT = 19;
const PADDING = 6;
const [CHUNK, REACH] = [100, 500];
const STEPS: Record<string, number> = {
  ArrowDown: 1,
  ArrowUp: -1,
  PageDown: 20,
  PageUp: -20,
  End: Infinity,
  Home: -Infinity,
};

/** The next of some lines in a direction, going round at the ends. */
export function nextAmong(lines: number[], from: number | undefined, isBackwards: boolean) {
  return isBackwards
    ? (lines.findLast((line) => line < (from ?? Infinity)) ?? lines.at(-1))
    : (lines.find((line) => line > (from ?? -1)) ?? lines[0]);
}

interface Props {
  label: string;
  kind?: string;
  visit: string;
  texts: string[];
  row: (index: number) => VNode;
  current: number | undefined;
  scroller: { current: HTMLDivElement | null };
  onMove: (line: number) => void;
  /** Hears of the current line, or of the top one where that is out of sight. */
  onReading: (line: number | undefined) => void;
  onClick: (event: MouseEvent, line: number) => void;
  /** True if the key meant something. */
  onKey: (event: KeyboardEvent) => boolean;
}

function Finder({ texts, current, onMove, onClose }: Props & { onClose: () => void }) {
  const [wanted, setWanted] = useState("");
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => input.current?.focus({ preventScroll: true }), []);
  const found = useMemo(
    () => texts.flatMap((text, at) => (wanted && text.toLowerCase().includes(wanted) ? [at] : [])),
    [texts, wanted],
  );
  function step(isBackwards: boolean, from = current) {
    const next = nextAmong(found, from, isBackwards);
    if (next !== undefined) onMove(next);
  }
  useEffect(() => step(false, (current ?? 0) - 1), [wanted]);
  return (
    <div class="finder open">
      <input
        ref={input}
        class="mono"
        aria-label="Find in this function"
        placeholder="Find"
        spellcheck={false}
        onInput={(event) => setWanted(event.currentTarget.value.toLowerCase())}
        onKeyDown={(event) => {
          if (event.key === "Enter") step(event.shiftKey);
          if (event.key === "Escape") onClose();
        }}
      />
      <span class="faint" role="status">
        {wanted && `${found.indexOf(current ?? -1) + 1} of ${count(found.length)}`}
      </span>
      <IconButton icon="up" label="Previous match" onClick={() => step(true)} />
      <IconButton icon="down" label="Next match" onClick={() => step(false)} />
      <IconButton icon="close" label="Close" onClick={onClose} />
    </div>
  );
}

export function Listing(props: Props) {
  const { texts, current, scroller, visit } = props;
  const [top, setTop] = useState(() => (positions.get(visit) ?? 0) / LINE_HEIGHT || (current ?? 0));
  const [isFinding, setFinding] = useState(false);
  const isRestoring = useRef(positions.has(visit));
  const isInSight = (line: number) => {
    const box = scroller.current;
    const y = line * LINE_HEIGHT + PADDING - (box?.scrollTop ?? 0);
    return y >= 0 && y + LINE_HEIGHT <= (box?.clientHeight ?? 0) + 1;
  };

  // scrollIntoView would also scroll the chat around a view.
  useLayoutEffect(() => {
    const box = scroller.current;
    if (box && isRestoring.current) {
      box.scrollTop = positions.get(visit) ?? 0;
    } else if (box && current !== undefined) {
      const y = current * LINE_HEIGHT + PADDING;
      const nearest = Math.min(Math.max(box.scrollTop, y + LINE_HEIGHT - box.clientHeight), y);
      const isJump = Math.abs(nearest - box.scrollTop) > 2 * LINE_HEIGHT;
      box.scrollTop = isJump ? y - box.clientHeight / 3 : nearest;
    }
    isRestoring.current = false;
  }, [current]);
  const settled = useSettled(top);
  useLayoutEffect(() => {
    const first = Math.ceil((scroller.current?.scrollTop ?? 0) / LINE_HEIGHT);
    if (!scroller.current?.clientHeight) return;
    props.onReading(current !== undefined && isInSight(current) ? current : first || undefined);
  }, [current, settled]);

  function onKeyDown(event: KeyboardEvent) {
    const step = STEPS[event.key];
    const isCommand = event.ctrlKey || event.metaKey;
    if (event.key === (isCommand ? "f" : "/")) setFinding(true);
    else if (isCommand || event.altKey) return;
    else if (step) props.onMove(Math.max(0, Math.min((current ?? -1) + step, texts.length - 1)));
    else if (!props.onKey(event)) return;
    event.preventDefault();
  }

  const chunks = Array.from({ length: Math.ceil(texts.length / CHUNK) }, (_, number) => {
    const first = number * CHUNK;
    const length = Math.min(CHUNK, texts.length - first);
    const isNear = [top, current ?? top].some((line) => Math.abs(first - line) < REACH);
    return (
      <div key={number} style={{ height: `${length * LINE_HEIGHT}px` }}>
        {isNear && Array.from({ length }, (_, step) => props.row(first + step))}
      </div>
    );
  });
  return (
    <div class="listing">
      <div
        ref={scroller}
        class={`code ${props.kind ?? ""}`}
        role="group"
        aria-label={props.label}
        tabIndex={0}
        data-home
        onScroll={({ currentTarget }) => {
          if (currentTarget.isConnected) positions.set(visit, currentTarget.scrollTop);
          setTop(currentTarget.scrollTop / LINE_HEIGHT);
        }}
        onClick={(event) => {
          const line = (event.target as HTMLElement).closest<HTMLElement>(".line")?.dataset.line;
          if (line) props.onClick(event, Number(line));
        }}
        onKeyDown={onKeyDown}
      >
        <div class="lines">{chunks}</div>
      </div>
      {isFinding ? (
        <Finder
          {...props}
          onClose={() => {
            setFinding(false);
            scroller.current?.focus({ preventScroll: true });
          }}
        />
      ) : (
        <div class="finder">
          <IconButton icon="find" label="Find (/)" onClick={() => setFinding(true)} />
        </div>
      )}
    </div>
  );
}
