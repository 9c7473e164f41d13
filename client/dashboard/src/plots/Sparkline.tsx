import type { Summary } from "#proto/summary";
import { signOf } from "../data/problem";

const [WIDTH, HEIGHT, MARGIN] = [120, 30, 3];

/** The best score over the candidates so far. Better is always up. */
export function Sparkline({ summary }: { summary: Summary }) {
  const { improvements, counts } = summary;
  const [first, last] = [improvements[0], improvements.at(-1)];
  if (!first || !last) return null;
  const start = Number(first.candidateId);
  const newest = Number(counts ? counts.generated + counts.submitted : 0);
  const span = Math.max(Number(last.candidateId) - start, newest - start, 1);
  const merits = improvements.map((each) => signOf(summary) * each.score);
  const [low, high] = [Math.min(...merits), Math.max(...merits)];
  const points = improvements.map((each, index) => ({
    x: MARGIN + ((WIDTH - 2 * MARGIN) * Math.max(0, Number(each.candidateId) - start)) / span,
    y:
      HEIGHT -
      MARGIN -
      (HEIGHT - 2 * MARGIN) * (high > low ? (merits[index]! - low) / (high - low) : 0.5),
  }));
  const steps = points.map(({ x, y }, index) => (index ? `H${x}V${y}` : `M${x} ${y}`)).join("");
  return (
    <svg
      class="sparkline"
      width={WIDTH}
      height={HEIGHT}
      role="img"
      aria-label="The best score so far"
    >
      <path class="area" d={`${steps}H${WIDTH}V${HEIGHT}H${MARGIN}Z`} />
      <path d={`${steps}H${WIDTH}`} />
      <circle cx={points.at(-1)!.x} cy={points.at(-1)!.y} r="2.5" />
    </svg>
  );
}
