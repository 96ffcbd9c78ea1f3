// Lays out a call graph as two trees, back to back. Each leaf has a row to itself and each depth a
// column, so no boxes overlap and no edges cross. The root's left edge and middle are at 0, 0.
import type { Answers, Link } from "../base/answers";

export const NODE_HEIGHT = 24;
const ROW = 30;
const GAP = 48;
const CHARACTER = 7.3;
const [NARROWEST, WIDEST, PADDING] = [64, 240, 22];

export interface Node {
  link: Link & { repeated?: boolean };
  children: Node[];
}

export interface Box {
  link: Node["link"];
  x: number;
  y: number;
  width: number;
  parent?: Box;
}

/** The children of the root. Calls come depth first; paths are merged where they begin alike. */
export function branchesOf(tree: Answers["call_graph"] | undefined): Node[] {
  const root: Node[] = [];
  const open = [root];
  for (const link of tree?.calls ?? []) {
    const node = { link, children: [] };
    open[link.depth - 1]?.push(node);
    open[link.depth] = node.children;
  }
  for (const path of tree?.paths ?? []) {
    let siblings = root;
    for (const link of path.calls) {
      const node = siblings.find((other) => other.link.addr === link.addr) ?? {
        link,
        children: [],
      };
      if (!siblings.includes(node)) siblings.push(node);
      siblings = node.children;
    }
  }
  return root;
}

/** Cuts the trees down to their nearest nodes, and gives how many are left. */
export function keepNearest(branches: Node[], most: number): number {
  let kept = 0;
  for (let level = [branches]; level.length; level = level.flat().map((node) => node.children)) {
    for (const siblings of level) {
      siblings.splice(most - kept);
      kept += siblings.length;
    }
  }
  return kept;
}

const widthOf = (link: Node["link"]) =>
  Math.min(
    Math.max((link.name.length + (link.repeated ? 2 : 0)) * CHARACTER + PADDING, NARROWEST),
    WIDEST,
  );

function laySide(root: Box, branches: Node[], isLeft: boolean): Box[] {
  const widths: number[] = [];
  for (let level = branches; level.length; level = level.flatMap((node) => node.children))
    widths.push(Math.max(...level.map((node) => widthOf(node.link))));
  const boxes: Box[] = [];
  let rows = 0;
  /** Gives the middle of the nodes. */
  function place(nodes: Node[], parent: Box, depth: number): number {
    const width = widths[depth] ?? 0;
    const x = isLeft ? parent.x - GAP - width : parent.x + parent.width + GAP;
    const heights = nodes.map(({ link, children }) => {
      const box = { link, x, y: 0, width, parent };
      boxes.push(box);
      box.y = children.length ? place(children, box, depth + 1) : ROW * rows++;
      return box.y;
    });
    return ((heights[0] ?? 0) + (heights.at(-1) ?? 0)) / 2;
  }
  const middle = place(branches, root, 0);
  for (const box of boxes) box.y -= middle;
  return boxes;
}

export function layOut(centre: Link, callers: Node[], callees: Node[]): Box[] {
  const root = { link: centre, x: 0, y: 0, width: widthOf(centre) };
  return [root, ...laySide(root, callers, true), ...laySide(root, callees, false)];
}

/** From the caller's right to the callee's left, where it has an arrowhead. The edges of one box
 * share their upright part, so that fifty are as tidy as two. */
export function edgeOf(box: Box, parent: Box): string {
  const [from, to] = box.x < parent.x ? [box, parent] : [parent, box];
  const middle = to.x - GAP / 2;
  const radius = Math.min(Math.abs(to.y - from.y) / 2, 6);
  const bend = Math.sign(to.y - from.y) * radius;
  return (
    `M${from.x + from.width} ${from.y}H${middle - radius}q${radius} 0 ${radius} ${bend}` +
    `V${to.y - bend}q0 ${bend} ${radius} ${bend}H${to.x - 1}m-4-3 4 3-4 3`
  );
}
