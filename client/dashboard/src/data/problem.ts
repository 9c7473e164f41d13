import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { Goal } from "#proto/objective";
import type { Problem } from "#proto/problem";
import type { Summary } from "#proto/summary";
import { call } from "./api";
import { ONCE, useQuery } from "./query";

export interface OpenProblem {
  name: string;
  summary: Summary;
  settings: Problem;
  /** 1 where a higher score is better, and -1 where a lower is. */
  sign: number;
}

export const ProblemContext = createContext<OpenProblem | undefined>(undefined);

/** For the views of one problem. */
export const useProblem = () => useContext(ProblemContext)!;

export const signOf = (summary: Summary) => (summary.objective?.goal === Goal.MINIMIZE ? -1 : 1);

/** For what never changes in a candidate, such as its content and its idea. Id 0 gives null. */
export function useCandidate(id: number | bigint) {
  const { name } = useProblem();
  const load = async () =>
    id ? (await call("getCandidate", { problem: name, id: BigInt(id) })).candidate! : null;
  return useQuery(`${name}/${id}`, load, ONCE);
}
