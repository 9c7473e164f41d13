import { ResultKind } from "#proto/problem";
import type { Problem, Stage } from "#proto/problem";
import type { OpenTask } from "#proto/task";
import { TaskKind } from "#proto/task_kind";
import { FailureKind } from "#proto/verdict";
import type { Fields } from "../../actions/Form";
import type { Question } from "../../data/api";

const canScore = (stage: Stage) =>
  stage.result !== ResultKind.EXIT_CODE &&
  !stage.regression &&
  !stage.holdout &&
  !stage.every &&
  !stage.onImprovement &&
  !stage.round;

/** What a person is to measure for a stage. No metric where it only passes or fails. */
export function measureOf(problem: Problem, task: OpenTask) {
  const stage = problem.stages.find(({ name }) => name === task.name);
  if (!stage || stage.result === ResultKind.EXIT_CODE) return { metric: "", required: false };
  return {
    metric: stage.round?.by?.metric ?? problem.objective?.metric ?? "",
    required:
      stage === problem.stages.findLast(canScore) || !!stage.round || stage.threshold !== undefined,
  };
}

function otherMetrics(text: string): [string, number][] {
  return text
    .split("\n")
    .filter((line) => line.trim())
    .map((line) => {
      const [name = "", value = "", ...rest] = line.split("=").map((part) => part.trim());
      if (!name || !value || rest.length > 0 || !Number.isFinite(Number(value)))
        throw new Error(`Write each further metric as NAME = NUMBER, which “${line}” is not.`);
      return [name, Number(value)];
    });
}

/** Reads a filled-in form as `coppice task submit` reads a sheet. Throws if it is no answer. */
export function resultOf(
  problem: Problem,
  task: OpenTask,
  field: Fields,
): Question<"reportResult">["result"] {
  const feedback = field("feedback");
  if (task.kind === TaskKind.COMPARE) {
    if (!field("choice")) throw new Error("Choose one.");
    return { case: "choice", value: { candidateId: BigInt(field("choice")), reason: feedback } };
  }
  if (task.kind === TaskKind.GENERATE) {
    const content = field("answer").replace(/\r\n/g, "\n").replace(/\n?$/, "\n");
    return {
      case: "proposal",
      value: { content, approach: field("approach"), technique: "manual" },
    };
  }
  const { metric, required } = measureOf(problem, task);
  const metrics = Object.fromEntries(otherMetrics(field("metrics")));
  if (field("value")) metrics[metric] = Number(field("value"));
  const invalid = field("invalid") !== "";
  if (required && !invalid && !field("value"))
    throw new Error(`Give a number for ${metric}, or mark it as not valid.`);
  const failure = { kind: FailureKind.INVALID, message: feedback || "a person found it not valid" };
  return { case: "verdict", value: { metrics, feedback, failure: invalid ? failure : undefined } };
}
