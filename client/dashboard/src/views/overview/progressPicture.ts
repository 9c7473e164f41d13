import { CandidateStatus, Origin } from "#proto/candidate";
import { statusOf } from "../../data/nodes";
import type { Nodes } from "../../data/nodes";
import type { Axis, Picture } from "../../plots/paintScatter";
import { padded } from "../../plots/Scatter";
import { count, compact, duration, score } from "../../text/format";

export interface Measure extends Omit<Axis, "range"> {
  key: string;
  /** How much had been spent when each candidate arrived. */
  xs: Float64Array;
}

const WHOLE_STEPS = Array.from({ length: 12 }, (_, power) =>
  [1, 2, 5].map((each) => each * 10 ** power),
).flat();
const TIME_STEPS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30].concat(
  [1, 2, 5, 10, 15, 30].map((minutes) => minutes * 60),
  [1, 2, 3, 6, 12, 24, 48, 120, 240, 720, 2400, 8760].map((hours) => hours * 3600),
);

/** The x axes that this search has anything to show on. */
export function measuresOf(nodes: Nodes): Measure[] {
  const running = (amountOf: (id: number) => number) => {
    const xs = new Float64Array(nodes.count + 1);
    for (let id = 1; id <= nodes.count; id++) xs[id] = xs[id - 1]! + amountOf(id);
    return xs;
  };
  const seed: number = Origin.SEED;
  const all: Measure[] = [
    {
      key: "calls",
      label: nodes.origin.includes(Origin.SUBMITTED) ? "Candidates" : "Calls",
      xs: running((id) => Number(nodes.origin[id] !== seed)),
      format: count,
      steps: WHOLE_STEPS,
    },
    {
      key: "money",
      label: "Money",
      xs: running((id) => nodes.cost[id]!),
      format: (usd) => `$${score(usd)}`,
    },
    {
      key: "tokens",
      label: "Tokens",
      xs: running((id) => nodes.tokens[id]!),
      format: compact,
      steps: WHOLE_STEPS,
    },
    { key: "time", label: "Time", xs: nodes.seconds, format: duration, steps: TIME_STEPS },
  ];
  return all.filter(({ key, xs }) => key === "calls" || xs[nodes.count]! > 0);
}

interface Framing {
  metric: string;
  sign: number;
  winner: number;
  target: number | undefined;
  showOutliers: boolean;
}

/** `outliers` counts the scores so poor that they would flatten the rest. */
export function progressPicture(nodes: Nodes, measure: Measure, framing: Framing) {
  const { metric, sign, winner, target, showOutliers } = framing;
  const dots: number[] = [];
  const rug: number[] = [];
  const faintRug: number[] = [];
  const steps: number[] = [];
  let best = -Infinity;
  for (let id = 1; id <= nodes.count; id++) {
    const status = statusOf(nodes, id);
    if (status === CandidateStatus.FAILED || status === CandidateStatus.VETOED) rug.push(id);
    else if (status !== CandidateStatus.PASSED) faintRug.push(id);
    if (status !== CandidateStatus.PASSED) continue;
    dots.push(id);
    if (sign * nodes.score[id]! <= best) continue;
    best = sign * nodes.score[id]!;
    steps.push(id);
  }

  const merits = new Float64Array(dots).map((id) => sign * nodes.score[id]!).sort();
  const ordinary = Math.min(
    merits[merits.length >> 2] ?? 0,
    sign * (nodes.score[steps[0] ?? 0] ?? 0),
  );
  const fence = best > ordinary ? ordinary - (best - ordinary) : -Infinity;
  const outliers = Math.max(
    0,
    merits.findIndex((each) => each >= fence),
  );
  const ends = dots.length ? [sign * merits[showOutliers ? 0 : outliers]!, sign * best] : [0, 1];
  const span = Math.abs(ends[1]! - ends[0]!);
  // A far target would flatten the scores too.
  const targetFits =
    target !== undefined &&
    dots.length > 0 &&
    (span === 0 || Math.abs(target - ends[1]!) <= 2 * span);
  if (targetFits) ends.push(target);

  const end = measure.xs[nodes.count]!;
  const picture: Picture = {
    x: { ...measure, range: [0, end || 1] },
    y: {
      label: metric,
      range: padded(Math.min(...ends), Math.max(...ends)),
      format: (value) => (dots.length ? score(value, 10) : ""),
    },
    xs: measure.xs,
    ys: nodes.score,
    dots,
    rug,
    faintRug,
    steps,
    stepsEnd: end,
    winner: statusOf(nodes, winner) === CandidateStatus.PASSED ? winner : undefined,
    target: targetFits ? target : undefined,
  };
  return { picture, outliers };
}
