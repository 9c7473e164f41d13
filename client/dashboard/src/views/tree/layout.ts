import { CandidateStatus } from "#proto/candidate";
import { lineOf, statusOf } from "../../data/nodes";
import type { Nodes } from "../../data/nodes";

/** Each array is indexed by id. A candidate lies in the column of its generation. */
export interface Layout {
  /** Those that are not folded away, in order. */
  shown: number[];
  column: Int32Array;
  row: Int32Array;
  /** How many are folded into it. */
  folded: Int32Array;
  /** The winner's line, from its root. It is row 0. */
  line: number[];
  columns: number;
  topRow: number;
  bottomRow: number;
}

const DEAD_ENDS = [CandidateStatus.FAILED, CandidateStatus.DUPLICATE, CandidateStatus.VETOED];
export const isDeadEnd = (nodes: Nodes, id: number) => DEAD_ENDS.includes(statusOf(nodes, id));

/** A branch of nothing but dead ends is folded into its parent, unless that is among `opened`, or it holds `kept`. */
function fold(nodes: Nodes, opened: Set<number> | "all", kept: number) {
  const { count, parent } = nodes;
  const visible = new Uint8Array(count + 1);
  const folded = new Int32Array(count + 1);
  if (opened === "all") return { visible: visible.fill(1), folded };
  const inOpened = new Uint8Array(count + 1);
  for (let id = count; id > 0; id--) {
    if (id === kept || !isDeadEnd(nodes, id)) visible[id] = 1;
    if (visible[id]) visible[parent[id]!] = 1;
  }
  for (let id = 1; id <= count; id++) {
    if (visible[id]) continue;
    const from = parent[id]!;
    if (inOpened[from] || (visible[from] && opened.has(from))) inOpened[id] = 1;
    // A root has nothing to be folded into.
    visible[id] = Number(inOpened[id] || from === 0);
  }
  for (let id = count; id > 0; id--) if (!visible[id]) folded[parent[id]!]! += 1 + folded[id]!;
  return { visible, folded };
}

/**
 * Cuts the tree into chains, each of which follows the child with the deepest branch, and gives each
 * chain the nearest row that is free all along it. Later forks are placed first, so no edges cross.
 * A tree may be 100,000 deep, which takes d3-hierarchy quadratic time.
 */
export function layOut(
  nodes: Nodes,
  winner: number,
  opened: Set<number> | "all",
  kept: number,
): Layout {
  const { count, parent } = nodes;
  const { visible, folded } = fold(nodes, opened, kept);
  const perId = () => new Int32Array(count + 1);
  const [column, row, height, heir, firstChild, nextSibling, side] = [
    perId(),
    perId(),
    perId(),
    perId(),
    perId(),
    perId(),
    perId(),
  ];

  const shown: number[] = [];
  let columns = 0;
  column[0] = -1;
  for (let id = 1; id <= count; id++) {
    if (!visible[id]) continue;
    shown.push(id);
    column[id] = column[parent[id]!]! + 1;
    columns = Math.max(columns, column[id]! + 1);
    nextSibling[id] = firstChild[parent[id]!]!;
    firstChild[parent[id]!] = id;
  }
  for (let id = count; id > 0; id--) {
    const from = parent[id]!;
    if (!visible[id] || height[id]! < height[from]!) continue;
    height[from] = height[id]! + 1;
    heir[from] = id;
  }
  const line = visible[winner] ? lineOf(nodes, winner) : [];
  for (const id of line) heir[parent[id]!] = id;

  // For each side of row 0 and each column, how far out the rows are taken.
  const [above, below] = [new Int32Array(columns), new Int32Array(columns)];
  const waiting: number[] = [];
  const forkFrom = (id: number) => {
    if (!heir[id]) return;
    const forks = [];
    for (let child = firstChild[id]!; child; child = nextSibling[child]!)
      if (child !== heir[id]) forks.push(child);
    // The deepest go innermost.
    for (const child of forks.sort((a, b) => height[a]! - height[b]!)) waiting.push(child);
  };
  forkFrom(0);
  for (let id = heir[0]!; id; id = heir[id]!) forkFrom(id);

  function nearestFree(taken: Int32Array, head: number): number {
    let most = Math.abs(row[parent[head]!]!);
    for (let at = 0; at <= height[head]!; at++) most = Math.max(most, taken[column[head]! + at]!);
    return most + 1;
  }

  let [topRow, bottomRow] = [0, 0];
  for (let head; (head = waiting.pop());) {
    const direction =
      side[parent[head]!] || (nearestFree(above, head) < nearestFree(below, head) ? -1 : 1);
    const taken = direction < 0 ? above : below;
    const distance = nearestFree(taken, head);
    topRow = Math.min(topRow, direction * distance);
    bottomRow = Math.max(bottomRow, direction * distance);
    for (let id = head; id; id = heir[id]!) {
      taken[column[id]!] = distance;
      row[id] = direction * distance;
      side[id] = direction;
      forkFrom(id);
    }
  }
  return { shown, column, row, folded, line, columns, topRow, bottomRow };
}

export type Direction = "parent" | "child" | "up" | "down";

/** Where an arrow key leads. The same id if nowhere. */
export function neighbour(nodes: Nodes, layout: Layout, id: number, direction: Direction): number {
  if (direction === "parent") return nodes.parent[id] || id;
  let [found, least] = [id, Infinity];
  for (const other of layout.shown) {
    const offset = layout.row[other]! - layout.row[id]!;
    const fits =
      direction === "child"
        ? nodes.parent[other] === id
        : layout.column[other] === layout.column[id] &&
          (direction === "up" ? offset < 0 : offset > 0);
    if (fits && Math.abs(offset) < least) [found, least] = [other, Math.abs(offset)];
  }
  return found;
}
