// The panes that show a program's code, under one toolbar and one history.
import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { Await, IconButton, Notice } from "../base/controls";
import { useAction, useLoaded, useSize } from "../base/hooks";
import { type Arguments, type Program, useProgram } from "../base/program";
import { Text } from "../base/text";
import { Assembly } from "./Assembly";
import { Blocks } from "./Blocks";
import { Bytes } from "./Bytes";
import { CallGraph, type GraphOptions } from "./CallGraph";
import { Data } from "./Data";
import { Decompiler } from "./Decompiler";
import { FunctionBrowser } from "./FunctionBrowser";
import { Palette } from "./Palette";
import type { Navigator, Pane, PaneProps, Place, Point } from "./places";
import { Question } from "./Question";
import { Search } from "./Search";
import { Types } from "./Types";
import "./code.css";

const TABS: [Pane, string][] = [
  ["functions", "Functions"],
  ["code", "Source"],
  ["assembly", "Assembly"],
  ["blocks", "Blocks"],
  ["graph", "Graph"],
];
const OF_A_FUNCTION: Pane[] = ["code", "assembly", "blocks", "graph"];
const ROOM_FOR_SIDEBAR = 620;

/** When a move has removed what had the focus, the new pane takes it, as soon as it has loaded. */
function keepKeyboard(root: HTMLElement) {
  const restore = () => {
    if (!document.hasFocus() || document.activeElement !== document.body) return;
    root
      .querySelector<HTMLElement>("[data-home], .pane:not([hidden]) .list-scroller")
      ?.focus({ preventScroll: true });
  };
  const observer = new MutationObserver(restore);
  observer.observe(root, { childList: true, subtree: true });
  return () => observer.disconnect();
}

/** A library may have no entry point. */
async function firstFunction(program: Program): Promise<string> {
  for (const kind of ["entries", "exports", "local"]) {
    const [first] = (await program.read("functions", { kind, limit: 1 })).functions;
    if (first?.addr) return first.addr;
  }
  throw new Error("this file has no functions");
}

interface Props {
  navigator: Navigator;
  /** The arguments of the model's call, in a view, and the targets among them. */
  asked?: Arguments;
  targets?: string[];
  /** More for the toolbar. */
  children?: ComponentChildren;
}

export function Explorer({ navigator, asked = {}, targets = [], children }: Props) {
  const { place, visit, back, forward } = navigator;
  const program = useProgram();
  const root = useRef<HTMLDivElement>(null);
  const { width } = useSize(root);
  const [wantsSidebar, setWantsSidebar] = useState<boolean>();
  const hasSidebar = wantsSidebar ?? width >= ROOM_FOR_SIDEBAR;
  const [drawer, setDrawer] = useState<"bytes" | "question">();
  const [hasPalette, setPalette] = useState(false);
  const undoing = useAction();
  const [undone, setUndone] = useState<string>();
  // What is undone may be out of sight, or the model's work.
  function undo() {
    setUndone(undefined);
    undoing.run(async () => {
      const { changes = [] } = await program.edit({ action: "undo" });
      const parts = changes.map(({ kind, subject }) => `the ${kind} of ${subject}`);
      setUndone(`Undid ${parts.join(", ")}.`);
    });
  }
  useEffect(() => {
    undoing.clear();
    setUndone(undefined);
  }, [visit]);
  const [graph, setGraph] = useState<GraphOptions>({
    depth: Number(asked.depth) || 1,
    to: typeof asked.to === "string" ? asked.to : undefined,
  });
  // Once shown, the list stays in the page, and so keeps its filter and its position.
  const hasList = useRef(false);
  hasList.current ||= place.pane === "functions";
  useEffect(() => (root.current ? keepKeyboard(root.current) : undefined), []);

  const isOfFunction = OF_A_FUNCTION.includes(place.pane);
  const [point, setPoint] = useState<Point>();
  const here = useRef<string>();
  function onPoint(next: Point) {
    if (isOfFunction) here.current = next.addr;
    navigator.amend({
      pane: place.pane,
      target: next.addr,
      line: next.line,
      near: place.pane === "code",
    });
    setPoint(next);
  }
  function go(next: Place) {
    if (next.pane === "graph" && next.target !== here.current) setGraph({ depth: graph.depth });
    navigator.go(next);
  }
  const beside = (pane: Pane): Place =>
    pane === "functions" ? { pane } : { pane, target: here.current, near: pane === "code" };

  function onKeyDown(event: KeyboardEvent) {
    const isCommand = event.ctrlKey || event.metaKey;
    const isTyping = (event.target as HTMLElement).matches("input, textarea, select");
    const step = event.altKey && { ArrowLeft: back, ArrowRight: forward }[event.key];
    if (isCommand ? event.key === "k" : event.key === "g" && !isTyping) setPalette(true);
    else if (step && !isTyping) step();
    else return;
    event.preventDefault();
  }

  const start = useLoaded(
    visit,
    0,
    async () => place.target ?? (isOfFunction ? firstFunction(program) : ""),
  );
  function content(target: string) {
    const pane: PaneProps = { place, target, visit, go, onPoint };
    if (place.pane === "code") return <Decompiler {...pane} hasSidebar={hasSidebar} />;
    if (place.pane === "graph") return <CallGraph {...pane} options={graph} onOptions={setGraph} />;
    const Plain =
      { assembly: Assembly, blocks: Blocks, search: Search, types: Types }[place.pane as string] ??
      Data;
    return <Plain {...pane} />;
  }
  const toggle = (name: typeof drawer) => ({
    pressed: drawer === name,
    onClick: () => setDrawer(drawer === name ? undefined : name),
  });
  return (
    <div class="explorer" ref={root} onKeyDown={onKeyDown}>
      <div class="toolbar wrapping">
        <div class="group">
          <IconButton icon="back" label="Back" disabled={!back} onClick={() => back?.()} />
          <IconButton
            icon="forward"
            label="Forward"
            disabled={!forward}
            onClick={() => forward?.()}
          />
        </div>
        <div class="segments" role="group" aria-label="Show">
          {TABS.map(([name, label]) => (
            <button
              aria-pressed={name === place.pane}
              onClick={() => name !== place.pane && go(beside(name))}
            >
              {label}
            </button>
          ))}
        </div>
        <button class="go-to faint" title="Ctrl+K" onClick={() => setPalette(true)}>
          Go to or search…
        </button>
        <div class="group end">
          {!program.isReadOnly && (
            <IconButton
              icon="undo"
              label="Undo the last edit"
              disabled={undoing.isBusy}
              onClick={undo}
            />
          )}
          {program.ask && <IconButton icon="ask" label="Ask the model" {...toggle("question")} />}
          <IconButton icon="bytes" label="Show bytes" {...toggle("bytes")} />
          {place.pane === "code" && (
            <IconButton
              icon="sidebar"
              label="Sidebar"
              pressed={hasSidebar}
              onClick={() => setWantsSidebar(!hasSidebar)}
            />
          )}
          {children}
        </div>
      </div>
      {targets.length > 1 && (
        <div class="toolbar targets" role="group" aria-label="Targets">
          {targets.map((target) => (
            <button class="chip mono" onClick={() => go({ pane: "code", target })}>
              <span class="clipped">
                <Text of={target} />
              </span>
            </button>
          ))}
        </div>
      )}
      {(undoing.error ?? undone) && (
        <Notice isError={!undone}>
          <Text of={undoing.error ?? undone} />
        </Notice>
      )}
      <div class="pane" hidden={place.pane !== "functions"}>
        {hasList.current && (
          <FunctionBrowser asked={asked} isShown={place.pane === "functions"} go={go} />
        )}
      </div>
      {place.pane !== "functions" && (
        <div class="pane" key={visit}>
          {place.target ? (
            content(place.target)
          ) : (
            <Await loaded={start} waiting="Listing…">
              {content}
            </Await>
          )}
        </div>
      )}
      {drawer === "bytes" && (
        <div class="drawer">
          {point ? (
            <Bytes target={point.datum ?? point.addr} rows={5} />
          ) : (
            <p class="faint">Open a function, and choose a line.</p>
          )}
        </div>
      )}
      {drawer === "question" && <Question addr={here.current} go={go} />}
      {hasPalette && (
        <Palette
          pane={place.pane}
          panes={TABS.map(([name, label]) => ({ label, place: beside(name) }))}
          go={go}
          onClose={() => setPalette(false)}
        />
      )}
    </div>
  );
}
