import { ProblemState } from "#proto/summary";
import type { Summary } from "#proto/summary";
import { compact, count, duration, money, secondsOf, tokensOf } from "../text/format";
import { isReader, readOnly } from "./access";

export interface Allowance {
  key: "candidates" | "tokens" | "costUsd" | "time";
  label: string;
  used: number;
  limit: number | undefined;
  format: (amount: number) => string;
}

/** What was spent of each thing that has a limit, or has been spent at all. */
export function allowancesOf(summary: Summary): Allowance[] {
  const { budget, spent, counts, elapsed, state, updateTime } = summary;
  const optional = (limit?: bigint) => (limit === undefined ? undefined : Number(limit));
  const running = state === ProblemState.RUNNING && (!readOnly.value || isReader());
  const sinceUpdate = running ? Math.max(0, Date.now() / 1000 - secondsOf(updateTime)) : 0;
  const all: Allowance[] = [
    {
      key: "candidates",
      label: "Calls",
      used: Number(counts?.generated ?? 0),
      limit: optional(budget?.candidates),
      format: count,
    },
    {
      key: "costUsd",
      label: "Money",
      used: spent?.costUsd ?? 0,
      limit: budget?.costUsd,
      format: money,
    },
    {
      key: "tokens",
      label: "Tokens",
      used: tokensOf(spent),
      limit: optional(budget?.tokens),
      format: compact,
    },
    {
      key: "time",
      label: "Time",
      used: secondsOf(elapsed) + sinceUpdate,
      limit: budget?.time && secondsOf(budget.time),
      format: duration,
    },
  ];
  return all.filter((each) => each.limit !== undefined || each.used > 0);
}

export const shareUsed = ({ used, limit }: Allowance) =>
  limit === undefined ? 0 : limit > 0 ? used / limit : 1;
