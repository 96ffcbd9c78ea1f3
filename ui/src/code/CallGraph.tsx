import { useEffect, useState } from "preact/hooks";
import { Await, Choice, Icon } from "../base/controls";
import { type Program, useProgram } from "../base/program";
import { classes, clipping, count, Text, visible } from "../base/text";
import { type Area, Canvas } from "./Canvas";
import { type Box, branchesOf, edgeOf, keepNearest, layOut, NODE_HEIGHT } from "./layout";
import type { PaneProps } from "./places";
import { useTarget } from "./targets";

const FIRST_A_SIDE = 300;
const FETCHED_FOR_EACH = 20;

/** A depth that has too many calls to fetch gives way to the one before it. */
async function loadSide(
  program: Program,
  target: string,
  direction: string,
  depth: number,
  most: number,
) {
  const limit = FETCHED_FOR_EACH * most;
  let tree = await program.read("call_graph", { target, direction, depth, limit });
  const { total } = tree;
  while (tree.total > limit && --depth)
    tree = await program.read("call_graph", { target, direction, depth, limit });
  const branches = branchesOf(tree);
  return { tree, branches, leftOut: total - keepNearest(branches, most) };
}

async function load(program: Program, target: string, { depth, to }: GraphOptions, most: number) {
  if (to) {
    const paths = await program.read("call_graph", { target, to, limit: most });
    const leftOut = Math.max(paths.total - most, 0);
    return { addr: paths.addr, boxes: layOut(paths, [], branchesOf(paths)), leftOut };
  }
  // A call for each side, so that many callers cannot crowd out the callees.
  const [left, right] = await Promise.all([
    loadSide(program, target, "callers", depth, most),
    loadSide(program, target, "callees", depth, most),
  ]);
  return {
    addr: right.tree.addr,
    boxes: layOut(right.tree, left.branches, right.branches),
    leftOut: left.leftOut + right.leftOut,
  };
}

function Tree({ boxes, go }: { boxes: Box[]; go: PaneProps["go"] }) {
  const areas = boxes.map((box) => ({ ...box, y: box.y - NODE_HEIGHT / 2, height: NODE_HEIGHT }));
  return (
    <Canvas label="Call graph" areas={areas} focus={areas[0] as Area}>
      <svg class="edges" aria-hidden="true">
        {boxes.map(
          (box) =>
            box.parent && (
              <path class={classes(box.link.indirect && "indirect")} d={edgeOf(box, box.parent)} />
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
              link.in_library && "dimmed",
              parent ? (box.x < 0 ? "caller" : "callee") : "root",
            )}
            style={{
              left: `${box.x}px`,
              top: `${box.y - NODE_HEIGHT / 2}px`,
              width: `${box.width}px`,
              height: `${NODE_HEIGHT}px`,
            }}
            title={visible(`${link.name} (${notes.filter(Boolean).join(", ")})`)}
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
    </Canvas>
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
  const [most, setMost] = useState(FIRST_A_SIDE);
  const key = JSON.stringify([options, most]);
  const loaded = useTarget(target, (addr) => load(program, addr, options, most), key);
  const graph = loaded.value;
  useEffect(() => {
    if (graph) props.onPoint({ addr: graph.addr });
    if (graph) program.onShown?.("the call graph of the function", graph.addr);
  }, [graph?.addr]);
  const depths = Object.fromEntries(
    [1, 2, 3, 4, options.depth].map((depth) => [depth, `Depth ${depth}`]),
  );
  return (
    <>
      <Await loaded={loaded} waiting="Tracing calls…">
        {({ boxes }) => <Tree key={key} boxes={boxes} go={props.go} />}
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
            ? `${count(graph.leftOut)} more distant calls are left out.`
            : graph?.boxes.length === 1
              ? "None found. Calls through computed pointers are not followed."
              : options.to
                ? "Each box calls those to its right. Drag to pan."
                : "Callers left, callees right. Click a box to centre on it; drag to pan."}
        </span>
        {!!graph?.leftOut && <button onClick={() => setMost(4 * most)}>Show more</button>}
      </div>
    </>
  );
}
