import { useLayoutEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import { theme } from "../data/preferences";
import { useStore } from "../data/store";
import { RUG_HEIGHT, paintScatter, placement } from "./paintScatter";
import type { Picture } from "./paintScatter";
import { palette } from "./palette";
import { Tooltip } from "./Tooltip";
import type { Tip } from "./Tooltip";
import { useSize } from "./useSize";

const REACH = 14;

interface Props {
  /** Says what it shows, for those who cannot see it. */
  label: string;
  picture: Picture;
  describe: (index: number) => string;
  open: (index: number) => void;
}

/** Leaves room around the values, also when they are all the same. */
export function padded(low: number, high: number, share = 0.06): [number, number] {
  const room = (high - low) * share || Math.abs(high) * 0.1 || 1;
  return [low - room, high + room];
}

function nearest(plot: uPlot, picture: Picture, x: number, y: number) {
  const { xOf, yOf, height } = placement(plot, picture);
  let found: { index: number; x: number; y: number } | undefined;
  let least = REACH ** 2;
  const consider = (index: number, top: number) => {
    const distance = (xOf(index) - x) ** 2 + (top - y) ** 2;
    if (distance < least) [found, least] = [{ index, x: xOf(index), y: top }, distance];
  };
  for (const index of picture.dots) consider(index, yOf(index));
  for (const index of picture.rug.concat(picture.faintRug)) consider(index, height + RUG_HEIGHT);
  return found;
}

/** Dragging across it zooms in. uPlot draws the axes, and `paintScatter` the rest. */
export function Scatter({ label, picture, describe, open }: Props) {
  const frame = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>();
  const { width, height } = useSize(frame);
  const themeName = useStore(theme);
  const [tip, setTip] = useState<Tip & { index: number }>();
  const [zoom, setZoom] = useState<{ axis: string; range: [number, number] }>();
  const pressedAt = useRef(0);
  const zoomed = zoom?.axis === picture.x.label ? zoom.range : undefined;
  const shown = useRef(picture);
  shown.current = picture;

  useLayoutEffect(() => {
    if (!width) return;
    const colours = palette();
    const axis = (name: "x" | "y"): uPlot.Axis => ({
      stroke: colours.muted,
      font: `12px ${colours.font}`,
      label: picture[name].label,
      labelFont: `12px ${colours.font}`,
      labelSize: 18,
      grid: { show: name === "y", stroke: colours.line, width: 1 },
      ticks: { show: false },
      values: (_, ticks) => ticks.map((tick) => shown.current[name].format(tick)),
      ...(picture[name].steps && { incrs: picture[name].steps }),
    });
    const made = new uPlot(
      {
        width,
        height,
        padding: [12, 28, 0, 0],
        legend: { show: false },
        cursor: {
          x: false,
          y: false,
          points: { show: false },
          drag: { setScale: false, dist: 6 },
          bind: { dblclick: () => null },
        },
        scales: {
          x: { time: false, range: (_, low, high) => [low, high] },
          y: { range: () => shown.current.y.range },
        },
        series: [{}, { paths: () => null, points: { show: false } }],
        axes: [
          { ...axis("x"), gap: RUG_HEIGHT + 8, size: 32, space: 80 },
          {
            ...axis("y"),
            gap: 10,
            space: 44,
            size: (_, texts) => 18 + 7 * Math.max(2, ...(texts ?? []).map((text) => text.length)),
          },
        ],
        hooks: {
          draw: [
            (self) => {
              paintScatter(self, shown.current, colours);
              frame.current?.setAttribute("data-drawn", String(shown.current.dots.length));
            },
          ],
          setSelect: [
            (self) => {
              const { left, width } = self.select;
              if (width < 6) return;
              const range: [number, number] = [
                self.posToVal(left, "x"),
                self.posToVal(left + width, "x"),
              ];
              setZoom({ axis: shown.current.x.label, range });
              self.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
            },
          ],
        },
      },
      [zoomed ?? picture.x.range, picture.y.range],
      frame.current!,
    );
    plot.current = made;
    return () => made.destroy();
  }, [width, height, themeName, picture.x.label, picture.y.label]);

  useLayoutEffect(
    () => plot.current?.setData([zoomed ?? picture.x.range, picture.y.range]),
    [picture, zoomed],
  );

  function under(event: MouseEvent) {
    if (!plot.current) return undefined;
    const area = plot.current.over.getBoundingClientRect();
    const found = nearest(
      plot.current,
      picture,
      event.clientX - area.left,
      event.clientY - area.top,
    );
    const { offsetLeft, offsetTop } = plot.current.over;
    return (
      found && {
        ...found,
        x: found.x + offsetLeft,
        y: found.y + offsetTop,
        text: describe(found.index),
      }
    );
  }

  return (
    <div class="scatter">
      <div
        ref={frame}
        class={tip ? "plot pointing" : "plot"}
        role="img"
        aria-label={label}
        onMouseMove={(event) => setTip(under(event))}
        onMouseLeave={() => setTip(undefined)}
        onMouseDown={(event) => (pressedAt.current = event.clientX)}
        onClick={(event) => {
          const found = Math.abs(event.clientX - pressedAt.current) < 6 && under(event);
          if (found) open(found.index);
        }}
      />
      <Tooltip tip={tip} width={width} />
      {zoomed && (
        <button type="button" class="small" onClick={() => setZoom(undefined)}>
          Reset zoom
        </button>
      )}
    </div>
  );
}
