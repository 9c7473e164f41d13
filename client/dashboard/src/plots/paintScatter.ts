import uPlot from "uplot";
import { disc } from "./palette";
import type { Palette } from "./palette";

export interface Axis {
  label: string;
  range: [number, number];
  format: (value: number) => string;
  /** The steps that ticks may take. */
  steps?: number[];
}

/** `xs` and `ys` are indexed alike, and the lists below hold such indexes. */
export interface Picture {
  x: Axis;
  y: Axis;
  xs: ArrayLike<number>;
  ys: ArrayLike<number>;
  dots: number[];
  /** Those with no score are ticks under the plot: the ones that failed, and the others. */
  rug: number[];
  faintRug: number[];
  /** Marked, and unless `unjoined` also joined by steps, in this order. */
  steps: number[];
  unjoined?: boolean;
  /** The last step goes on to this x. */
  stepsEnd?: number;
  winner?: number;
  target?: number;
}

export const RUG_HEIGHT = 8;

/** Where the points lie, in CSS pixels from the corner of the plotting area. One beyond the y range lies on its edge. */
export function placement(plot: uPlot, picture: Picture) {
  const [width, height] = [plot.bbox.width / uPlot.pxRatio, plot.bbox.height / uPlot.pxRatio];
  const { min = 0, max = 1 } = plot.scales.x!;
  const [low, high] = picture.y.range;
  const left = (x: number) => (width * (x - min)) / (max - min);
  const top = (y: number) => Math.max(0, Math.min(height, (height * (high - y)) / (high - low)));
  return {
    width,
    height,
    left,
    top,
    xOf: (index: number) => left(picture.xs[index]!),
    yOf: (index: number) => top(picture.ys[index]!),
  };
}

export function paintScatter(plot: uPlot, picture: Picture, colours: Palette) {
  const context = plot.ctx;
  const { width, height, left, top, xOf, yOf } = placement(plot, picture);
  const { dots, rug, faintRug, steps, winner, target } = picture;
  context.save();
  context.translate(plot.bbox.left, plot.bbox.top);
  context.scale(uPlot.pxRatio, uPlot.pxRatio);
  context.beginPath();
  context.rect(-8, -8, width + 16, height + 12 + RUG_HEIGHT);
  context.clip();

  // Each patch of the plot is painted once, however many fall on it.
  const dense = dots.length > 3000;
  const patch = dense ? 2 : 1;
  const columns = Math.floor(width / patch) + 1;
  const taken = new Uint8Array(columns * (Math.floor(height / patch) + 2));
  function claim(x: number, row: number): boolean {
    const at = row * columns + Math.floor(x / patch);
    if (x < 0 || x > width || taken[at]) return false;
    taken[at] = 1;
    return true;
  }

  context.fillStyle = context.strokeStyle = colours.accent;
  context.globalAlpha = 0.38;
  context.lineWidth = 1;
  for (const index of dots) {
    const [x, y] = [xOf(index), yOf(index)];
    if (!claim(x, 1 + Math.floor(y / patch))) continue;
    if (dense) {
      context.fillRect(x - 1, y - 1, 2, 2);
    } else {
      disc(context, x, y, dots.length > 600 ? 2.2 : 3);
      if (y === 0 || y === height) context.stroke();
      else context.fill();
    }
  }
  context.globalAlpha = dense ? 0.4 : 0.75;
  for (const [ticks, colour] of [
    [rug, colours.failed],
    [faintRug, colours.muted],
  ] as const) {
    context.fillStyle = colour;
    for (const index of ticks) {
      const x = xOf(index);
      if (claim(x, 0)) context.fillRect(x - 0.75, height + 4, 1.5, RUG_HEIGHT);
    }
  }
  context.globalAlpha = 1;

  if (target !== undefined) {
    context.strokeStyle = colours.muted;
    context.setLineDash([4, 4]);
    context.stroke(new Path2D(`M0 ${top(target)}H${width}`));
    context.setLineDash([]);
  }

  context.strokeStyle = context.fillStyle = colours.accent;
  context.lineWidth = 2;
  context.lineJoin = "round";
  context.beginPath();
  let [lastX, lastY] = [NaN, NaN];
  for (const index of picture.unjoined ? [] : steps) {
    const [x, y] = [xOf(index), yOf(index)];
    if (Math.abs(x - lastX) + Math.abs(y - lastY) < 1) continue;
    context.lineTo(x, lastY);
    context.lineTo(x, y);
    [lastX, lastY] = [x, y];
  }
  if (picture.stepsEnd !== undefined) context.lineTo(left(picture.stepsEnd), lastY);
  context.stroke();
  for (const index of steps.length <= 200 ? steps : []) {
    disc(context, xOf(index), yOf(index), 3.5);
    context.fill();
  }

  if (winner !== undefined) {
    disc(context, xOf(winner), yOf(winner), 6);
    context.fillStyle = colours.winner;
    context.strokeStyle = colours.surface;
    context.fill();
    context.stroke();
  }
  context.restore();
}
