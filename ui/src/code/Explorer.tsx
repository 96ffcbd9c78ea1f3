// The decompiler, the function browser and the call graph, under one toolbar and one history.
import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { IconButton } from "../base/controls";
import { useSize } from "../base/hooks";
import type { Arguments } from "../base/program";
import { Assembly } from "./Assembly";
import { CallGraph, type GraphOptions } from "./CallGraph";
import { Data } from "./Data";
import { Decompiler } from "./Decompiler";
import { FunctionBrowser } from "./FunctionBrowser";
import type { Navigator, Pane, Place } from "./places";
import "./code.css";

const TABS: [Pane, string][] = [
  ["functions", "Functions"],
  ["code", "C"],
  ["assembly", "Assembly"],
  ["graph", "Graph"],
];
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

interface Props {
  navigator: Navigator;
  /** The arguments of the model's call, in a view. */
  asked?: Arguments;
  /** More for the toolbar. */
  children?: ComponentChildren;
}

export function Explorer({ navigator, asked = {}, children }: Props) {
  const { place, back, forward } = navigator;
  const root = useRef<HTMLDivElement>(null);
  const { width } = useSize(root);
  const [wantsSidebar, setWantsSidebar] = useState<boolean>();
  const hasSidebar = wantsSidebar ?? width >= ROOM_FOR_SIDEBAR;
  const [graph, setGraph] = useState<GraphOptions>({
    depth: Number(asked.depth) || 1,
    to: typeof asked.to === "string" ? asked.to : undefined,
  });
  // Once shown, the list stays in the page, and so keeps its filter and its position.
  const hasList = useRef(false);
  hasList.current ||= place.pane === "functions";
  useEffect(() => (root.current ? keepKeyboard(root.current) : undefined), []);

  const key = `${place.pane} ${place.target}`;
  const point = useRef<{ key: string; addr: string }>();
  const here = () => (point.current?.key === key ? point.current.addr : place.target);
  function go(next: Place) {
    if (next.pane === "graph" && next.target !== place.target) setGraph({ depth: graph.depth });
    navigator.go(next, here());
  }

  function onKeyDown(event: KeyboardEvent) {
    const step = { ArrowLeft: back, ArrowRight: forward }[event.key];
    if (!event.altKey || !step || event.target instanceof HTMLInputElement) return;
    event.preventDefault();
    step();
  }

  const pane = {
    target: place.target ?? "entry",
    go,
    onPoint: (addr: string) => (point.current = { key, addr }),
  };
  return (
    <div class="explorer" ref={root} onKeyDown={onKeyDown}>
      <div class="toolbar">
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
              onClick={() => name !== place.pane && go({ pane: name, target: here() })}
            >
              {label}
            </button>
          ))}
        </div>
        <input
          class="go-to mono"
          aria-label="Go to a name or address"
          placeholder="Go to name or address"
          spellcheck={false}
          onKeyDown={(event) => {
            const target = event.currentTarget.value.trim();
            if (event.key !== "Enter" || !target) return;
            event.currentTarget.value = "";
            event.currentTarget.blur();
            go({
              pane: place.pane === "graph" || place.pane === "assembly" ? place.pane : "code",
              target,
            });
          }}
        />
        <div class="group end">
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
      <div class="pane" hidden={place.pane !== "functions"}>
        {hasList.current && (
          <FunctionBrowser asked={asked} isShown={place.pane === "functions"} go={go} />
        )}
      </div>
      {place.pane !== "functions" && (
        <div class="pane" key={key}>
          {place.pane === "code" && <Decompiler {...pane} hasSidebar={hasSidebar} />}
          {place.pane === "assembly" && <Assembly {...pane} />}
          {place.pane === "graph" && <CallGraph {...pane} options={graph} onOptions={setGraph} />}
          {place.pane === "data" && <Data {...pane} />}
        </div>
      )}
    </div>
  );
}
