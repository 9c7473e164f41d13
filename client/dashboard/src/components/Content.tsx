import { useMemo } from "preact/hooks";
import { CandidateKind } from "#proto/problem";
import { useProblem } from "../data/problem";
import { readPatch } from "../text/difference";
import { Code } from "./Code";
import { Diff } from "./Diff";
import { Empty } from "./Empty";

/** A candidate's content, in the form that suits the problem. */
export function Content({ text }: { text: string }) {
  const form = useProblem().settings.candidate;
  const isPatch = form?.kind === CandidateKind.PATCH;
  const patch = useMemo(() => (isPatch ? readPatch(text) : undefined), [isPatch, text]);
  if (!text) return <Empty title={isPatch ? "It changes nothing" : "It has no content"} />;
  return patch ? <Diff rows={patch} /> : <Code text={text} suffix={form?.suffix} />;
}
