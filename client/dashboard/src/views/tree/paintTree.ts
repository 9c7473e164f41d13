import { CandidateStatus } from "#proto/candidate";
import { hasPassed, statusOf } from "../../data/nodes";
import type { Nodes } from "../../data/nodes";
import { disc } from "../../plots/palette";
import type { Palette } from "../../plots/palette";
import { score } from "../../text/format";
import type { Camera, Size } from "./camera";
import type { Layout } from "./layout";

/** With more in sight, candidates become squares, and an even sample of the edges is drawn. */
const MOST_IN_DETAIL = 4000;

export interface Scene {
  nodes: Nodes;
  layout: Layout;
  camera: Camera;
  size: Size;
  shadeOf: (score: number) => number;
  selected: number;
}

export function paintTree(context: CanvasRenderingContext2D, scene: Scene, colours: Palette) {
  const { nodes, layout, camera, size, shadeOf, selected } = scene;
  const { width, height } = size;
  const xOf = (id: number) => camera.x + camera.stepX * layout.column[id]!;
  const yOf = (id: number) => camera.y + camera.stepY * layout.row[id]!;
  const radius = Math.max(2, Math.min(7, camera.stepX / 2.6, camera.stepY / 2.6));
  const inSight = layout.shown.filter(
    (id) =>
      Math.abs(xOf(id) - width / 2) < width / 2 + 40 &&
      Math.abs(yOf(id) - height / 2) < height / 2 + 20,
  );
  const dense = inSight.length > MOST_IN_DETAIL;

  function paintEdges() {
    const edges = layout.shown.filter((id) => {
      const from = nodes.parent[id]!;
      // The squares would cover it.
      if (dense && camera.stepX < 12 && Math.abs(yOf(id) - yOf(from)) < 12) return false;
      return (
        from &&
        xOf(id) >= 0 &&
        xOf(from) <= width &&
        Math.max(yOf(id), yOf(from)) >= 0 &&
        Math.min(yOf(id), yOf(from)) <= height
      );
    });
    context.strokeStyle = colours.edge;
    context.lineWidth = 1;
    for (let at = 0; at < edges.length; at += Math.ceil(edges.length / MOST_IN_DETAIL)) {
      const id = edges[at]!;
      const from = nodes.parent[id]!;
      const middle = (xOf(from) + xOf(id)) / 2;
      context.beginPath();
      context.moveTo(xOf(from), yOf(from));
      if (dense) context.lineTo(xOf(id), yOf(id));
      else context.bezierCurveTo(middle, yOf(from), middle, yOf(id), xOf(id), yOf(id));
      context.stroke();
    }
  }

  function paintLine(thickness: number) {
    const [root, winner] = [layout.line[0], layout.line.at(-1)];
    if (!root || !winner) return;
    const [start, end] = [Math.max(0, xOf(root)), Math.min(width, xOf(winner))];
    context.fillStyle = colours.winner;
    if (end > start) context.fillRect(start, yOf(root) - thickness / 2, end - start, thickness);
  }

  /** Each small square takes the colour of the best in it. */
  function paintSquares() {
    const side = 3;
    // Squares line up with the generations, where those are far enough apart.
    const pitch = Math.max(side, camera.stepX);
    const start = (camera.x % pitch) - pitch;
    const columns = Math.ceil((width - start) / pitch) + 1;
    const breadth = Math.min(pitch, 6);
    const inks = ["", colours.edge, colours.failed, ...colours.shades];
    const squares = new Uint8Array(columns * Math.ceil(height / side));
    for (const id of inSight) {
      const x = xOf(id);
      const y = yOf(id);
      if (x < 0 || x >= width || y < 0 || y >= height) continue;
      const at = Math.floor(y / side) * columns + Math.round((x - start) / pitch);
      const ink = hasPassed(nodes, id)
        ? 3 + shadeOf(nodes.score[id]!)
        : statusOf(nodes, id) === CandidateStatus.FAILED
          ? 2
          : 1;
      squares[at] = Math.max(squares[at]!, ink);
    }
    for (let ink = 1; ink < inks.length; ink++) {
      context.fillStyle = inks[ink]!;
      for (let at = squares.indexOf(ink); at >= 0; at = squares.indexOf(ink, at + 1))
        context.fillRect(
          start + (at % columns) * pitch - breadth / 2,
          Math.floor(at / columns) * side,
          breadth,
          side,
        );
    }
  }

  function paintDisc(id: number) {
    const status = statusOf(nodes, id);
    const passed = status === CandidateStatus.PASSED;
    const bad = status === CandidateStatus.FAILED || status === CandidateStatus.VETOED;
    disc(context, xOf(id), yOf(id), passed ? radius : radius * 0.7);
    context.fillStyle = passed ? colours.shades[shadeOf(nodes.score[id]!)]! : colours.surface;
    context.strokeStyle = passed ? colours.surface : bad ? colours.failed : colours.muted;
    context.lineWidth = passed ? 1 : 1.5;
    context.fill();
    if (!passed || radius > 3) context.stroke();
  }

  function write(text: string, x: number, y: number, colour: string, align: CanvasTextAlign) {
    context.textAlign = align;
    context.lineWidth = 3;
    context.strokeStyle = colours.surface;
    context.strokeText(text, x, y);
    context.fillStyle = colour;
    context.fillText(text, x, y);
  }

  function paintLabels(id: number) {
    const [x, y] = [xOf(id), yOf(id)];
    const roomy = camera.stepY >= 34;
    if (layout.folded[id])
      write(`+${layout.folded[id]}`, x + radius + 2, y + (roomy ? 11 : 0), colours.failed, "left");
    if (!roomy || camera.stepX < 60 || id === layout.line.at(-1)) return;
    const value =
      hasPassed(nodes, id) && camera.stepX >= 100 ? `  ${score(nodes.score[id], 4)}` : "";
    write(`#${id}${value}`, x, y - radius - 9, colours.muted, "center");
  }

  function ring(id: number, gap: number, colour: string) {
    disc(context, xOf(id), yOf(id), Math.max(radius, 3) + gap);
    context.strokeStyle = colour;
    context.lineWidth = 2;
    context.stroke();
  }

  context.clearRect(0, 0, width, height);
  context.font = `11px ${colours.font}`;
  context.textBaseline = "middle";
  context.lineJoin = "round";
  paintEdges();
  if (dense) paintSquares();
  // Where the discs leave no gaps, the line shows on both sides of them.
  paintLine(dense ? 2 : camera.stepX < 12 ? 2 * radius + 4 : 3);
  if (!dense) inSight.forEach(paintDisc);
  if (!dense && camera.stepX >= 36 && camera.stepY >= 11) inSight.forEach(paintLabels);
  const winner = layout.line.at(-1);
  if (selected && selected !== winner) ring(selected, 3, colours.text);
  if (winner) {
    paintDisc(winner);
    ring(winner, 3, colours.winner);
    if (selected === winner) ring(winner, 6, colours.text);
    context.font = `600 12px ${colours.font}`;
    write(`#${winner}`, xOf(winner), yOf(winner) - radius - 17, colours.text, "center");
  }
}
