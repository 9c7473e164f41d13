import type { ComponentChildren } from "preact";
import { CandidateStatus } from "#proto/candidate";
import { Diagnosis } from "#proto/convergence";
import { PauseReason, ProblemState } from "#proto/summary";
import type { Summary } from "#proto/summary";
import { capital, word } from "../text/format";

export type Tone = "plain" | "good" | "warn" | "bad" | "info";

export function Badge({ tone = "plain", children }: { tone?: Tone; children: ComponentChildren }) {
  return <span class={`badge ${tone}`}>{children}</span>;
}

const STATUS_TONES: Partial<Record<CandidateStatus, Tone>> = {
  [CandidateStatus.PENDING]: "info",
  [CandidateStatus.PASSED]: "good",
  [CandidateStatus.FAILED]: "bad",
  [CandidateStatus.PARTIAL]: "info",
  [CandidateStatus.VETOED]: "bad",
};

export function StatusBadge({ status }: { status: CandidateStatus }) {
  return <Badge tone={STATUS_TONES[status]}>{capital(word(CandidateStatus, status))}</Badge>;
}

export function StateBadge({ summary }: { summary: Summary }) {
  if (summary.state === ProblemState.FINISHED) return <Badge>Finished</Badge>;
  if (summary.state === ProblemState.PAUSED)
    return <Badge tone={summary.pauseReason === PauseReason.OWNER ? "info" : "bad"}>Paused</Badge>;
  return summary.awaitsPerson ? (
    <Badge tone="warn">Waiting</Badge>
  ) : (
    <Badge tone="good">Running</Badge>
  );
}

export const diagnosisTone = (diagnosis: Diagnosis): Tone =>
  diagnosis === Diagnosis.CONVERGING ? "good" : diagnosis === Diagnosis.DIVERGING ? "bad" : "warn";

export function DiagnosisBadge({ diagnosis }: { diagnosis?: Diagnosis }) {
  if (!diagnosis) return null;
  return <Badge tone={diagnosisTone(diagnosis)}>{capital(word(Diagnosis, diagnosis))}</Badge>;
}
