import { Diagnosis } from "#proto/convergence";
import { ProblemState } from "#proto/summary";
import { Badge, diagnosisTone } from "../../components/Badge";
import { CandidateLink } from "../../components/CandidateLink";
import { Linked } from "../../components/Sentence";
import { Meter } from "../../components/Meter";
import { allowancesOf } from "../../data/budget";
import { useProblem } from "../../data/problem";
import { problemUrl } from "../../data/route";
import { capital, compact, count, digitsFor, joined, score, signed, word } from "../../text/format";

function Best() {
  const {
    summary: { best, improvements, objective },
    sign,
  } = useProblem();
  const first = improvements[0];
  // A mean of fresh runs does not compare with the one run that the first score came from.
  const comparable = best && first && first.candidateId !== best.id && !best.interval;
  const change = comparable ? best.score - first.score : 0;
  const digits = digitsFor([best?.score, first?.score]);
  return (
    <section class="card headline" aria-label="Best score">
      <h2>
        Best {objective?.metric} <span>· {sign > 0 ? "higher" : "lower"} is better</span>
      </h2>
      <div class="row">
        <span class="figure">{score(best?.score, digits)}</span>
        {best?.unaudited && <Badge tone="warn">Unaudited</Badge>}
        {best?.unapproved && <Badge tone="warn">Unapproved</Badge>}
      </div>
      <p class="muted">
        {best ? <CandidateLink id={best.id} /> : "None has passed yet"}
        {change !== 0 && (
          <>
            {" "}
            · <span class={sign * change > 0 ? "better" : "worse"}>{signed(change)}</span> from{" "}
            {score(first?.score, digits === 6 ? 4 : digits)}
          </>
        )}
      </p>
      <p class="muted">
        {capital(
          joined(
            best?.interval &&
              `95% within ${score(best.interval.low, 4)} to ${score(best.interval.high, 4)}`,
            best?.holdoutScore !== undefined && `holdout ${score(best.holdoutScore, 4)}`,
            objective?.target !== undefined && `target ${score(objective.target)}`,
          ),
        )}
      </p>
    </section>
  );
}

function Trend() {
  const { convergence, state } = useProblem().summary;
  const { diagnosis = Diagnosis.UNSPECIFIED, evidence = "", idleTokens } = convergence ?? {};
  return (
    <section class="card headline" aria-label="Trend">
      <h2>Trend {state === ProblemState.FINISHED && <span>· at the end</span>}</h2>
      <span class={`figure ${diagnosis ? diagnosisTone(diagnosis) : ""}`}>
        {capital(word(Diagnosis, diagnosis)) || "–"}
      </span>
      <p class="muted clamp four" title={evidence}>
        <Linked text={capital(evidence) || "No candidate has settled yet"} />
        {diagnosis === Diagnosis.CONVERGING &&
          !!idleTokens &&
          ` · ${compact(idleTokens)} tokens since the last progress`}
      </p>
    </section>
  );
}

function Outcomes() {
  const {
    name,
    summary: { counts, approaches },
  } = useProblem();
  const outcomes = (["passed", "failed", "duplicate", "partial", "vetoed", "pending"] as const)
    .map((status) => ({ status, size: Number(counts?.[status] ?? 0) }))
    .filter(({ size }) => size > 0);
  return (
    <section class="card headline" aria-label="Outcomes">
      <h2>Candidates</h2>
      <span class="figure">{count(outcomes.reduce((sum, { size }) => sum + size, 0))}</span>
      <div class="shares" aria-hidden="true">
        {outcomes.map(({ status, size }) => (
          <i key={status} class={status} style={{ flexGrow: size }} />
        ))}
      </div>
      <div class="legend">
        {outcomes.map(({ status, size }) => (
          <a key={status} href={problemUrl(name, "candidates", { status })}>
            <i class={`mark ${status}`} />
            {count(size)} {status}
          </a>
        ))}
      </div>
      {!!approaches?.wanted && (
        <p class="muted">
          {count(approaches.succeeded)} of {count(approaches.wanted)} approaches have succeeded
        </p>
      )}
    </section>
  );
}

export function Headlines() {
  const { summary } = useProblem();
  return (
    <div class="headlines">
      <Best />
      <Trend />
      <Outcomes />
      <section class="card headline" aria-label="Budget">
        <h2>Budget</h2>
        {allowancesOf(summary).map((each) => (
          <Meter key={each.key} allowance={each} />
        ))}
      </section>
    </div>
  );
}
