// A function's control-flow graph.
import { graphlib, layout } from "@dagrejs/dagre";
import { useEffect, useState } from "preact/hooks";
import type { Instruction } from "../base/answers";
import { Await, Empty } from "../base/controls";
import { type Program, useProgram } from "../base/program";
import { addressOf, classes, count } from "../base/text";
import { InstructionRow } from "./Assembly";
import { type Area, Canvas } from "./Canvas";
import { HintBar } from "./EditBar";
import type { PaneProps } from "./places";
import { useTarget } from "./targets";

// Laying out more takes seconds, in which the page would stand still.
const MOST_BLOCKS = 400;
const [CHARACTER, LINE, PADDING, WIDEST] = [7.3, 19, 14, 72];

interface Block extends Area {
  instructions: Instruction[];
}

interface Edge {
  kind?: string;
  points: { x: number; y: number }[];
}

const widthOf = ({ text, comment }: Instruction) =>
  Math.min(Math.max(text.length, 8) + 6 + (comment ? comment.length + 4 : 0), WIDEST);

function loopOf({ x, y, height }: Area, kind: string | undefined): Edge {
  const [out, top, bottom] = [x - PADDING, y + LINE / 2, y + height - LINE / 2];
  return {
    kind,
    points: [
      { x, y: bottom },
      { x: out, y: bottom },
      { x: out, y: top },
      { x, y: top },
    ],
  };
}

async function load(program: Program, target: string, most: number) {
  const flow = await program.read("disassemble", { target, view: "graph", limit: most });
  const { addr, total, blocks = [] } = flow;
  if (total > most) return { addr, total };
  const { instructions = [] } = await program.read("disassemble", { target, limit: 0 });
  const graph = new graphlib.Graph({ multigraph: true });
  graph.setGraph({ nodesep: 28, ranksep: 34, edgesep: 12 });
  const addresses = instructions.map((each) => BigInt(each.addr));
  for (const block of blocks) {
    const start = BigInt(block.addr);
    const own = instructions.filter((_, at) => {
      const offset = (addresses[at] ?? -1n) - start;
      return offset >= 0 && offset < (block.size ?? 0);
    });
    const width = Math.max(8, ...own.map(widthOf)) * CHARACTER + PADDING;
    graph.setNode(block.addr, { instructions: own, width, height: (own.length + 1) * LINE + 8 });
  }
  // dagre's own path for an edge from a block to itself shoots off to the side.
  const loops = new Map<string, string | undefined>();
  for (const { addr: from, to = [], end } of blocks) {
    for (const [index, goal] of [...new Set(to)].entries()) {
      const kind = end === "branches" ? (index ? "not-taken" : "taken") : undefined;
      if (goal === from) loops.set(from, kind);
      else if (graph.hasNode(goal)) graph.setEdge(from, goal, { kind });
    }
  }
  layout(graph);
  const boxes = blocks.map((block) => {
    const node = graph.node(block.addr) as Block;
    return { ...node, addr: block.addr, x: node.x - node.width / 2, y: node.y - node.height / 2 };
  });
  const edges = [
    ...graph.edges().map((edge) => graph.edge(edge) as Edge),
    ...boxes.flatMap((box) => (loops.has(box.addr) ? [loopOf(box, loops.get(box.addr))] : [])),
  ];
  return { addr, total, boxes, edges };
}

function pathOf({ points }: Edge): string {
  const [before, last] = [points.at(-2), points.at(-1)];
  if (!before || !last) return "";
  const angle = Math.atan2(last.y - before.y, last.x - before.x);
  const barb = (turn: number) =>
    `M${last.x} ${last.y}l${-7 * Math.cos(angle + turn)} ${-7 * Math.sin(angle + turn)}`;
  return `M${points.map(({ x, y }) => `${x} ${y}`).join("L")}${barb(0.45)}${barb(-0.45)}`;
}

export function Blocks({ target, go, onPoint }: PaneProps) {
  const program = useProgram();
  const [most, setMost] = useState(MOST_BLOCKS);
  const loaded = useTarget(target, (addr) => load(program, addr, most), String(most));
  const [chosen, setChosen] = useState(addressOf(target) === null ? undefined : target);
  const start = loaded.value?.addr;
  useEffect(() => {
    if (start) onPoint({ addr: chosen ?? start });
    if (start) program.onShown?.("the control flow of the function", start);
  }, [start, chosen]);
  return (
    <>
      <Await loaded={loaded} waiting="Laying out…">
        {({ boxes, edges, total }) =>
          !boxes?.[0] ? (
            <Empty title={`It has ${count(total)} blocks`}>
              {total > 0 && (
                <button onClick={() => setMost(total)}>Lay them out, which may take long</button>
              )}
            </Empty>
          ) : (
            <Canvas
              label="Control flow"
              areas={boxes}
              focus={
                boxes.find((box) =>
                  box.instructions.some(({ addr }) => addr === (chosen ?? start)),
                ) ?? boxes[0]
              }
            >
              <svg class="edges" aria-hidden="true">
                {edges.map((edge) => (
                  <path class={edge.kind} d={pathOf(edge)} />
                ))}
              </svg>
              {boxes.map(({ addr, x, y, width, height, instructions }) => (
                <div
                  class={classes("block assembly", addr === start && "root")}
                  style={{
                    left: `${x}px`,
                    top: `${y}px`,
                    width: `${width}px`,
                    height: `${height}px`,
                  }}
                  onClick={(event) => {
                    const element = event.target as HTMLElement;
                    const line =
                      instructions[Number(element.closest<HTMLElement>(".line")?.dataset.line)];
                    const goal = element.closest(".name") && line?.leads_to;
                    if (line) onPoint({ addr: line.addr });
                    if (goal) go({ pane: goal.import ? "data" : "blocks", target: goal.addr });
                    else setChosen(line?.addr ?? addr);
                  }}
                >
                  <div class="faint">{addr}</div>
                  {instructions.map((instruction, index) => (
                    <InstructionRow
                      instruction={instruction}
                      index={index}
                      isCurrent={instruction.addr === chosen}
                    />
                  ))}
                </div>
              ))}
            </Canvas>
          )
        }
      </Await>
      <HintBar>A branch takes its green edge when it jumps, and its red one otherwise.</HintBar>
    </>
  );
}
