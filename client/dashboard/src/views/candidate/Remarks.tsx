import type { Candidate } from "#proto/candidate";
import { CandidateLink } from "../../components/CandidateLink";
import { Notice } from "../../components/Notice";
import { useProblem } from "../../data/problem";
import { option, problemUrl, urlWith } from "../../data/route";
import { failureTitle } from "../../text/candidate";
import { score } from "../../text/format";

/** What stopped a candidate, or should make its reader look twice. */
export function Remarks({ candidate }: { candidate: Candidate }) {
  const { name } = useProblem();
  const { failure, duplicateOf, veto, audit, waivers, leftOut, cutOff, measurement } = candidate;
  const verdicts = option("tab") !== "verdicts" && (
    <a href={urlWith({ tab: "verdicts" })}>See the verdicts</a>
  );
  return (
    <>
      {failure && (
        <Notice tone="bad" title={`${failureTitle(failure)}.`} action={failure.stage && verdicts}>
          {failure.stage
            ? (failure.signal?.message || failure.message).slice(0, 400)
            : failure.message}
        </Notice>
      )}
      {duplicateOf > 0 && (
        <Notice tone="plain" title="A duplicate.">
          {" "}
          It is the same as <CandidateLink id={duplicateOf} />.
        </Notice>
      )}
      {veto && (
        <Notice
          tone="bad"
          title="Vetoed."
          action={
            <a href={problemUrl(name, "decisions")}>See decision {String(veto.decisionId)}</a>
          }
        >
          {veto.before?.score !== undefined && `It had scored ${score(veto.before.score)}.`}
        </Notice>
      )}
      {audit?.failure && (
        <Notice tone="bad" title="It failed its audit." action={verdicts}>
          {failureTitle(audit.failure)}: {audit.failure.message.slice(0, 400)}
        </Notice>
      )}
      {!audit?.failure && audit?.holdoutScore !== undefined && (
        <Notice tone="good" title="It passed its audit.">
          It scored {score(audit.holdoutScore)} on the holdout, against {score(audit.visibleScore)}{" "}
          in the search.
        </Notice>
      )}
      {measurement && (
        <Notice
          tone="info"
          title={`Measured in round ${measurement.round}: ${score(measurement.score)}.`}
        >
          {measurement.feedback.slice(0, 400)}
        </Notice>
      )}
      {candidate.leap && (
        <Notice tone="warn" title="A leap.">
          It beat the best by far more than scores had moved. Check that it does not exploit the
          verifier.
        </Notice>
      )}
      {waivers.length > 0 && (
        <Notice tone="warn" title="It was let past:">
          {waivers.map(({ gate }) => gate).join(", ")}.
        </Notice>
      )}
      {cutOff && (
        <Notice tone="warn" title="Its author did not finish.">
          {cutOff}
        </Notice>
      )}
      {leftOut.length > 0 && (
        <Notice tone="warn" title="Left out of the patch:">
          {leftOut.join("; ")}
        </Notice>
      )}
    </>
  );
}
