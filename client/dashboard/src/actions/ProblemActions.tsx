import { DecisionKind } from "#proto/decision";
import { ProblemState, StopReason } from "#proto/summary";
import { call } from "../data/api";
import { allowancesOf } from "../data/budget";
import { useProblem } from "../data/problem";
import { Action, DecisionAction, QuickAction } from "./Action";
import { Field, TextField } from "./Field";
import type { Submit } from "./Form";

function PauseOrResume() {
  const { name: problem, summary } = useProblem();
  const paused = summary.state === ProblemState.PAUSED;
  const run = async (requestId: string) => {
    await call(paused ? "resumeProblem" : "pauseProblem", { requestId, problem });
    return paused ? "Resumed" : "Paused. Work in flight is still recorded";
  };
  return (
    <QuickAction label={paused ? "Resume" : "Pause"} class={paused ? "primary" : ""} run={run} />
  );
}

const UNITS = {
  candidates: { label: "Calls", size: 1, step: 1 },
  tokens: { label: "Tokens", size: 1, step: 1 },
  costUsd: { label: "Money, in USD", size: 1, step: "any" },
  time: { label: "Time, in minutes", size: 60, step: "any" },
};

function RaiseBudget() {
  const { name: problem, summary } = useProblem();
  const limits = allowancesOf(summary).flatMap(({ key, limit, used, format }) =>
    limit === undefined ? [] : [{ key, total: limit / UNITS[key].size, used: format(used) }],
  );
  const submit: Submit = async (field, requestId) => {
    const raised = <T,>(key: keyof typeof UNITS, convert: (total: number) => T) => {
      const total = Number(field(key));
      const isRaised = limits.some((each) => each.key === key && total > each.total);
      return isRaised
        ? convert(Math.min(total * UNITS[key].size, Number.MAX_SAFE_INTEGER))
        : undefined;
    };
    const budget = {
      candidates: raised("candidates", BigInt),
      tokens: raised("tokens", BigInt),
      costUsd: raised("costUsd", Number),
      time: raised("time", (seconds) => ({ seconds: BigInt(Math.ceil(seconds)) })),
    };
    if (Object.values(budget).every((each) => each === undefined))
      throw new Error("Raise at least one total.");
    await call("raiseBudget", { requestId, problem, budget });
    return "Budget raised";
  };
  return (
    <Action
      label="Raise budget"
      title="Raise the budget"
      effect="These are totals over the problem’s life. A search that had used up its budget goes on. A later run or submit goes by the problem file and its flags, so raise them there too."
      submit={submit}
    >
      {limits.map(({ key, total, used }) => (
        <Field
          key={key}
          name={key}
          label={UNITS[key].label}
          hint={`${used} used`}
          required
          initial={String(total)}
          input={{ type: "number", min: total, step: UNITS[key].step }}
        />
      ))}
    </Action>
  );
}

function AddNote() {
  return (
    <DecisionAction
      label="Add note"
      title="Add a note"
      effect="Every prompt carries it from now on, as a pinned lesson of up to 1,000 bytes."
      decision={(field) => ({ kind: DecisionKind.NOTE, note: field("note") })}
      done={() => "Note added"}
    >
      <TextField label="Note" name="note" required rows={4} />
    </DecisionAction>
  );
}

export function ProblemActions() {
  const { summary } = useProblem();
  if (summary.stopReason === StopReason.CANCELLED) return null;
  return (
    <div class="tools">
      <AddNote />
      <RaiseBudget />
      {summary.state !== ProblemState.FINISHED && <PauseOrResume />}
    </div>
  );
}
