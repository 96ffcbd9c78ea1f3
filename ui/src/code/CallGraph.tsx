import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { Await, Choice, Icon, IconButton } from "../base/controls";
import { useLoaded, useSize } from "../base/hooks";
import { type Arguments, type Program, useProgram } from "../base/program";
import { classes, clipping, count, Text, visible } from "../base/text";
import { type Box, branchesOf, edgeOf, layOut, NODE_HEIGHT } from "./layout";
import type { PaneProps } from "./places";

const MOST_A_SIDE = 300;
const MARGIN = 20;
const [SMALLEST, LEGIBLE, LARGEST] = [0.05, 0.75, 2.5];
const PANS: Record<string, [number, number]> = {
  ArrowLeft: [60, 0],
  ArrowRight: [-60, 0],
  ArrowUp: [0, 60],
  ArrowDown: [0, -60],
};

async function load(program: Program, target: string, depth: number, to: string | undefined) {
  // A call for each side, so that many callers cannot crowd out the callees.
  const ask = (more: Arguments) =>
    program.read("call_graph", { target, limit: MOST_A_SIDE, ...more });
  const [left, right] = await Promise.all([
    to ? undefined : ask({ direction: "callers", depth }),
    ask(to ? { to } : { direction: "callees", depth }),
  ]);
  return {
    centre: right,
    boxes: layOut(right, branchesOf(left), branchesOf(right)),
    leftOut: Math.max((left?.total ?? 0) - MOST_A_SIDE, 0) + Math.max(right.total - MOST_A_SIDE, 0),
  };
}

interface Camera {
  x: number;
  y: number;
  scale: number;
}

/** Shows all of the graph if that leaves it at least this large, and else centres on the root. */
function frame(boxes: Box[], width: number, height: number, least: number): Camera {
  const left = Math.min(...boxes.map((box) => box.x)) - MARGIN;
  const right = Math.max(...boxes.map((box) => box.x + box.width)) + MARGIN;
  const top = Math.min(...boxes.map((box) => box.y)) - NODE_HEIGHT - MARGIN;
  const bottom = Math.max(...boxes.map((box) => box.y)) + NODE_HEIGHT + MARGIN;
  const [across, down] = [width / (right - left), height / (bottom - top)];
  const scale = Math.max(Math.min(across, down < least ? 1 : down, 1), least);
  // A side with little on it gives its room to the other.
  const reach = width / scale / 2;
  const x =
    across >= scale
      ? (left + right) / 2
      : Math.min(Math.max((boxes[0]?.width ?? 0) / 2, left + reach), right - reach);
  const y = down >= scale ? (top + bottom) / 2 : 0;
  return { x: width / 2 - x * scale, y: height / 2 - y * scale, scale };
}

function Canvas({ boxes, go }: { boxes: Box[]; go: PaneProps["go"] }) {
  const canvas = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(canvas);
  const [camera, setCamera] = useState<Camera>({ x: 0, y: 0, scale: 1 });
  const drag = useRef<{ x: number; y: number; hasMoved: boolean }>();
  useLayoutEffect(() => setCamera(frame(boxes, width, height, LEGIBLE)), [width, height]);

  const pan = (x: number, y: number) =>
    setCamera((old) => ({ ...old, x: old.x + x, y: old.y + y }));
  const fit = () => setCamera(frame(boxes, width, height, SMALLEST));
  const zoom = (factor: number, x = width / 2, y = height / 2) =>
    setCamera((old) => {
      const scale = Math.min(Math.max(old.scale * factor, SMALLEST), LARGEST);
      const change = scale / old.scale;
      return { x: x - (x - old.x) * change, y: y - (y - old.y) * change, scale };
    });

  function onWheel(event: WheelEvent) {
    const bounds = canvas.current?.getBoundingClientRect();
    const isZoom = event.ctrlKey || event.metaKey;
    // Until the user has chosen the graph, the wheel belongs to the chat around it.
    if (!bounds || !(isZoom || canvas.current?.matches(":focus-within"))) return;
    event.preventDefault();
    if (isZoom)
      zoom(Math.exp(-event.deltaY / 300), event.clientX - bounds.left, event.clientY - bounds.top);
    else pan(-event.deltaX, -event.deltaY);
  }

  function onPointerMove(event: PointerEvent) {
    const last = drag.current;
    if (!last || !event.buttons) return;
    const [x, y] = [event.clientX - last.x, event.clientY - last.y];
    if (!last.hasMoved && Math.hypot(x, y) < 4) return;
    // Once the pointer is captured, letting go over a box is no click on it.
    canvas.current?.setPointerCapture(event.pointerId);
    drag.current = { x: event.clientX, y: event.clientY, hasMoved: true };
    pan(x, y);
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const step = PANS[event.key];
    if (step) pan(...step);
    else if (event.key === "+" || event.key === "=") zoom(1.25);
    else if (event.key === "-") zoom(0.8);
    else if (event.key === "0") fit();
    else return;
    event.preventDefault();
  }

  function bringIntoSight(box: Box) {
    setCamera((old) => {
      const x = old.x + (box.x + box.width / 2) * old.scale;
      const y = old.y + box.y * old.scale;
      const isInSight = x > MARGIN && x < width - MARGIN && y > MARGIN && y < height - MARGIN;
      return isInSight ? old : { ...old, x: old.x + width / 2 - x, y: old.y + height / 2 - y };
    });
  }

  const drawing = useMemo(
    () => (
      <>
        <svg class="edges" aria-hidden="true">
          {boxes.map(
            (box) =>
              box.parent && (
                <path
                  class={classes(box.link.indirect && "indirect")}
                  d={edgeOf(box, box.parent)}
                />
              ),
          )}
        </svg>
        {boxes.map((box) => {
          const { link, parent } = box;
          const notes = [
            link.addr,
            link.import && "import",
            link.indirect && "its address is taken",
            link.repeated && "expanded elsewhere",
          ];
          return (
            <button
              class={classes(
                "node",
                clipping(link.name),
                link.import && "import",
                parent ? (box.x < 0 ? "caller" : "callee") : "root",
              )}
              style={{
                left: `${box.x}px`,
                top: `${box.y - NODE_HEIGHT / 2}px`,
                width: `${box.width}px`,
                height: `${NODE_HEIGHT}px`,
              }}
              title={visible(`${link.name} (${notes.filter(Boolean).join(", ")})`)}
              onFocus={(event) =>
                event.currentTarget.matches(":focus-visible") && bringIntoSight(box)
              }
              onClick={() =>
                go({ pane: parent ? "graph" : link.import ? "data" : "code", target: link.addr })
              }
            >
              <bdi dir="ltr">
                <Text of={link.name} />
                {link.repeated && <span class="faint"> …</span>}
              </bdi>
            </button>
          );
        })}
      </>
    ),
    [boxes, width, height],
  );
  return (
    <div class="graph-frame">
      <div
        ref={canvas}
        class="graph"
        role="group"
        aria-label="Call graph"
        tabIndex={0}
        data-home
        onWheel={onWheel}
        onKeyDown={onKeyDown}
        onPointerDown={(event) =>
          (drag.current = { x: event.clientX, y: event.clientY, hasMoved: false })
        }
        onPointerMove={onPointerMove}
        onPointerUp={() => (drag.current = undefined)}
      >
        <div
          class="plane"
          style={{ transform: `translate(${camera.x}px, ${camera.y}px) scale(${camera.scale})` }}
        >
          {drawing}
        </div>
      </div>
      <div class="zoom">
        <IconButton icon="plus" label="Zoom in" onClick={() => zoom(1.25)} />
        <IconButton icon="minus" label="Zoom out" onClick={() => zoom(0.8)} />
        <IconButton icon="fit" label="Fit the whole graph" onClick={fit} />
      </div>
    </div>
  );
}

export interface GraphOptions {
  depth: number;
  /** Shows the paths to this function, in place of callers and callees. */
  to?: string;
}

export function CallGraph(
  props: PaneProps & { options: GraphOptions; onOptions: (options: GraphOptions) => void },
) {
  const program = useProgram();
  const { target, options, onOptions } = props;
  const key = JSON.stringify([target, options]);
  const loaded = useLoaded(key, program.edition, () =>
    load(program, target, options.depth, options.to),
  );
  const graph = loaded.value;
  useEffect(() => {
    if (graph) program.onShown?.("the call graph of the function", graph.centre.addr);
  }, [graph?.centre.addr]);
  const depths = Object.fromEntries(
    [1, 2, 3, 4, options.depth].map((depth) => [depth, `Depth ${depth}`]),
  );
  return (
    <>
      <Await loaded={loaded} waiting="Tracing calls…">
        {({ boxes }) => <Canvas key={key} boxes={boxes} go={props.go} />}
      </Await>
      <div class="edit-bar">
        {options.to ? (
          <button
            class="chip"
            title="Show all callers and callees"
            onClick={() => onOptions({ depth: options.depth })}
          >
            <span class="clipped">
              Paths to <Text of={options.to} />
            </span>
            <Icon name="close" />
          </button>
        ) : (
          <Choice
            label="Depth"
            value={String(options.depth)}
            options={depths}
            onChange={(depth) => onOptions({ depth: Number(depth) })}
          />
        )}
        <span class="faint grow clipped">
          {graph?.leftOut
            ? `${count(graph.leftOut)} more calls are left out.`
            : graph?.boxes.length === 1
              ? "None found. Calls through computed pointers are not followed."
              : options.to
                ? "Each box calls those to its right. Drag to pan."
                : "Callers left, callees right. Click a box to centre on it; drag to pan."}
        </span>
      </div>
    </>
  );
}
