import type { Layout } from "./layout";

const MARGIN = 44;
/** Zooming spreads each axis only so far, so a long thin tree stays in sight. */
const WIDEST = { x: 130, y: 60 };

/** Column 0 and row 0 lie at `x` and `y`, in CSS pixels. A step is from one column or row to the next. */
export interface Camera {
  x: number;
  y: number;
  stepX: number;
  stepY: number;
}

export interface Size {
  width: number;
  height: number;
}

export function fitted(layout: Layout, { width, height }: Size): Camera {
  const [across, down] = [layout.columns - 1, layout.bottomRow - layout.topRow];
  const stepX = Math.min(WIDEST.x, Math.max(1, width - 2 * MARGIN) / across);
  const stepY = Math.min(WIDEST.y, Math.max(1, height - 2 * MARGIN) / down);
  const y = (height - stepY * down) / 2 - stepY * layout.topRow;
  return { x: (width - stepX * across) / 2, y, stepX, stepY };
}

/** Keeps the point at `x` and `y` in place, and goes no further out than `fit`. */
export function zoomed(camera: Camera, fit: Camera, factor: number, x: number, y: number): Camera {
  const scale = factor * Math.max(camera.stepX / fit.stepX, camera.stepY / fit.stepY);
  if (scale <= 1) return fit;
  const stepX = Math.min(WIDEST.x, fit.stepX * scale);
  const stepY = Math.min(WIDEST.y, fit.stepY * scale);
  return {
    x: x - ((x - camera.x) * stepX) / camera.stepX,
    y: y - ((y - camera.y) * stepY) / camera.stepY,
    stepX,
    stepY,
  };
}

export const pointOf = (layout: Layout, camera: Camera, id: number) => ({
  x: camera.x + camera.stepX * layout.column[id]!,
  y: camera.y + camera.stepY * layout.row[id]!,
});

/** The same camera if that candidate is in sight, and otherwise the nearest in which it is. */
export function showing(layout: Layout, camera: Camera, size: Size, id: number): Camera {
  const { x, y } = pointOf(layout, camera, id);
  const shift = (at: number, length: number) =>
    Math.max(MARGIN - 1, Math.min(length - MARGIN + 1, at)) - at;
  const [right, down] = [shift(x, size.width), shift(y, size.height)];
  return right || down ? { ...camera, x: camera.x + right, y: camera.y + down } : camera;
}

/** 0 if none is near. */
export function candidateAt(layout: Layout, camera: Camera, x: number, y: number): number {
  let [found, least] = [0, 16 ** 2];
  for (const id of layout.shown) {
    const point = pointOf(layout, camera, id);
    const distance = (point.x - x) ** 2 + (point.y - y) ** 2;
    if (distance < least) [found, least] = [id, distance];
  }
  return found;
}
