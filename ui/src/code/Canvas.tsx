// A drawing that can be panned and zoomed, by pointer and by keyboard.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { IconButton } from "../base/controls";
import { useSize } from "../base/hooks";

const MARGIN = 20;
const [SMALLEST, LEGIBLE, LARGEST] = [0.05, 0.75, 2.5];
const PANS: Record<string, [number, number]> = {
  ArrowLeft: [60, 0],
  ArrowRight: [-60, 0],
  ArrowUp: [0, 60],
  ArrowDown: [0, -60],
};

interface Camera {
  x: number;
  y: number;
  scale: number;
}

export interface Area {
  x: number;
  y: number;
  width: number;
  height: number;
}

/** Shows all of the graph if that leaves it at least this large, and else centres on `focus`. */
function frame(areas: Area[], focus: Area, width: number, height: number, least: number): Camera {
  const edge = (of: (area: Area) => number) =>
    areas.reduce((most, area) => Math.max(most, of(area)), -Infinity) + MARGIN;
  const [left, right] = [-edge((area) => -area.x), edge((area) => area.x + area.width)];
  const [top, bottom] = [-edge((area) => -area.y), edge((area) => area.y + area.height)];
  const [across, down] = [width / (right - left), height / (bottom - top)];
  const scale = Math.max(Math.min(across, down < least ? 1 : down, 1), least);
  // A side with little on it gives its room to the other.
  const centre = (wanted: number, low: number, high: number, room: number) =>
    high - low <= room / scale
      ? (low + high) / 2
      : Math.min(Math.max(wanted, low + room / scale / 2), high - room / scale / 2);
  const x = centre(focus.x + focus.width / 2, left, right, width);
  const y = centre(focus.y + Math.min(focus.height, height / 2) / 2, top, bottom, height);
  return { x: width / 2 - x * scale, y: height / 2 - y * scale, scale };
}

export function Canvas(props: {
  label: string;
  areas: Area[];
  focus: Area;
  children: ComponentChildren;
}) {
  const { areas, focus } = props;
  const canvas = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(canvas);
  const [camera, setCamera] = useState<Camera>({ x: 0, y: 0, scale: 1 });
  const drag = useRef<{ x: number; y: number; hasMoved: boolean }>();
  useLayoutEffect(() => setCamera(frame(areas, focus, width, height, LEGIBLE)), [width, height]);

  const pan = (x: number, y: number) =>
    setCamera((old) => ({ ...old, x: old.x + x, y: old.y + y }));
  const fit = () => setCamera(frame(areas, focus, width, height, SMALLEST));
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

  function bringIntoSight({ target }: FocusEvent) {
    const box = target as HTMLElement;
    if (box === canvas.current || !box.matches(":focus-visible")) return;
    setCamera((old) => {
      const x = old.x + (box.offsetLeft + box.offsetWidth / 2) * old.scale;
      const y = old.y + box.offsetTop * old.scale;
      const isInSight = x > MARGIN && x < width - MARGIN && y > MARGIN && y < height - MARGIN;
      return isInSight ? old : { ...old, x: old.x + width / 2 - x, y: old.y + height / 2 - y };
    });
  }

  return (
    <div class="graph-frame">
      <div
        ref={canvas}
        class="graph"
        role="group"
        aria-label={props.label}
        tabIndex={0}
        data-home
        onFocusIn={bringIntoSight}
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
          {props.children}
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
