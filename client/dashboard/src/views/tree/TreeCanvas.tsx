import { select } from "d3-selection";
import { zoom, zoomIdentity } from "d3-zoom";
import type { D3ZoomEvent } from "d3-zoom";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { describeNode } from "../../data/nodes";
import type { Nodes } from "../../data/nodes";
import { theme } from "../../data/preferences";
import { useStore } from "../../data/store";
import { palette } from "../../plots/palette";
import { Tooltip } from "../../plots/Tooltip";
import { useSize } from "../../plots/useSize";
import { candidateAt, fitted, pointOf, showing, zoomed } from "./camera";
import type { Camera } from "./camera";
import { neighbour } from "./layout";
import type { Direction, Layout } from "./layout";
import { paintTree } from "./paintTree";

const ARROWS: Record<string, Direction> = {
  ArrowLeft: "parent",
  ArrowRight: "child",
  ArrowUp: "up",
  ArrowDown: "down",
};

interface Props {
  nodes: Nodes;
  layout: Layout;
  shadeOf: (score: number) => number;
  selected: number;
  onSelect: (id: number) => void;
  onOpen: (id: number) => void;
}

export function TreeCanvas({ nodes, layout, shadeOf, selected, onSelect, onOpen }: Props) {
  const frame = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const size = useSize(frame);
  const themeName = useStore(theme);
  const [hovered, setHovered] = useState(0);
  // Until it is moved, the camera keeps the whole of a growing tree in sight.
  const [moved, setMoved] = useState<Camera>();
  const fit = useMemo(() => fitted(layout, size), [layout, size]);
  const camera = moved ?? fit;
  const latestFit = useRef(fit);
  latestFit.current = fit;
  const move = (change: (camera: Camera, fit: Camera) => Camera) =>
    setMoved((old) => {
      const next = change(old ?? latestFit.current, latestFit.current);
      return next === latestFit.current ? undefined : next;
    });

  // d3 reads the gestures. Only their changes count, since the two axes zoom apart.
  useEffect(() => {
    let before = zoomIdentity;
    const gestures = zoom<HTMLCanvasElement, unknown>()
      .clickDistance(4)
      .on("zoom", ({ transform: now }: D3ZoomEvent<HTMLCanvasElement, unknown>) => {
        const factor = now.k / before.k;
        const [x, y] = [now.x - factor * before.x, now.y - factor * before.y];
        before = now;
        move((old, fit) =>
          factor === 1
            ? { ...old, x: old.x + x, y: old.y + y }
            : zoomed(old, fit, factor, x / (1 - factor), y / (1 - factor)),
        );
      });
    select(canvas.current!).call(gestures).on("dblclick.zoom", null);
  }, []);

  useLayoutEffect(() => {
    if (selected && size.width) move((old) => showing(layout, old, size, selected));
  }, [selected]);

  useLayoutEffect(() => {
    if (!size.width) return;
    const request = requestAnimationFrame(() => {
      const element = canvas.current!;
      element.width = size.width * devicePixelRatio;
      element.height = size.height * devicePixelRatio;
      const context = element.getContext("2d")!;
      context.scale(devicePixelRatio, devicePixelRatio);
      paintTree(context, { nodes, layout, camera, size, shadeOf, selected }, palette());
      element.dataset.drawn = String(layout.shown.length);
    });
    return () => cancelAnimationFrame(request);
  }, [layout, camera, size, selected, themeName]);

  const focal = selected || (layout.line.at(-1) ?? layout.shown[0]!);
  function zoomBy(factor: number) {
    const { x, y } = pointOf(layout, camera, focal);
    const inSight = x >= 0 && x <= size.width && y >= 0 && y <= size.height;
    move((old, fit) =>
      zoomed(old, fit, factor, inSight ? x : size.width / 2, inSight ? y : size.height / 2),
    );
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const direction = ARROWS[event.key];
    if (direction) onSelect(selected ? neighbour(nodes, layout, selected, direction) : focal);
    else if (event.key === "Enter") onOpen(focal);
    else if (event.key === "+" || event.key === "=") zoomBy(2);
    else if (event.key === "-") zoomBy(0.5);
    else if (event.key === "0") setMoved(undefined);
    else if (event.key === "Escape") onSelect(0);
    else return;
    event.preventDefault();
  }

  const under = (event: MouseEvent) => candidateAt(layout, camera, event.offsetX, event.offsetY);
  return (
    <div ref={frame} class="tree-canvas">
      <canvas
        ref={canvas}
        tabIndex={0}
        role="application"
        aria-label="The tree of candidates. The arrow keys move, and Enter opens one."
        class={hovered ? "pointing" : undefined}
        onKeyDown={onKeyDown}
        onMouseMove={(event) => setHovered(under(event))}
        onMouseLeave={() => setHovered(0)}
        onClick={(event) => {
          event.currentTarget.focus({ preventScroll: true });
          onSelect(under(event));
        }}
        onDblClick={(event) => under(event) && onOpen(under(event))}
      />
      <Tooltip
        width={size.width}
        tip={
          hovered
            ? { ...pointOf(layout, camera, hovered), text: describeNode(nodes, hovered) }
            : undefined
        }
      />
      <div class="choices zoom">
        <button type="button" aria-label="Zoom out" onClick={() => zoomBy(0.5)}>
          −
        </button>
        <button type="button" aria-label="Zoom in" onClick={() => zoomBy(2)}>
          +
        </button>
        <button type="button" aria-pressed={!moved} onClick={() => setMoved(undefined)}>
          Fit
        </button>
      </div>
    </div>
  );
}
