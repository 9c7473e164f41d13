import { CandidateStatus } from "#proto/candidate";
import type { Candidate } from "#proto/candidate";
import { DecisionKind } from "#proto/decision";
import { plural } from "../text/format";
import { DecisionAction } from "./Action";
import { ANY_NUMBER, CheckField, Field } from "./Field";

export function CandidateActions({ candidate }: { candidate: Candidate }) {
  const { id: candidateId, pinned, veto, status } = candidate;
  const stopped = [
    CandidateStatus.FAILED,
    CandidateStatus.DUPLICATE,
    CandidateStatus.VETOED,
  ].includes(status);
  return (
    <>
      {(pinned || status === CandidateStatus.PASSED) && (
        <DecisionAction
          label={pinned ? "Unpin" : "Pin"}
          title={`${pinned ? "Unpin" : "Pin"} #${candidateId}`}
          effect="A pinned candidate is always a finalist, and every fourth call builds on one."
          decision={() => ({ kind: pinned ? DecisionKind.UNPIN : DecisionKind.PIN, candidateId })}
          done={() => `${pinned ? "Unpinned" : "Pinned"} #${candidateId}`}
        />
      )}
      {veto ? (
        <DecisionAction
          label="Lift veto"
          title={`Lift the veto of #${candidateId}`}
          effect="It stands as it did before."
          decision={(field) => ({
            kind: DecisionKind.OVERRULE,
            candidateId,
            descendants: field("descendants") !== "",
          })}
          done={({ affected }) => `Restored ${plural(affected, "candidate")}`}
        >
          {veto.descendants && (
            <CheckField name="descendants" label="Also from all others that this veto took in" />
          )}
        </DecisionAction>
      ) : (
        <>
          {stopped && (
            <DecisionAction
              label="Overrule"
              title={`Overrule what stopped #${candidateId}`}
              effect="It goes on past the gate, stage or holdout that stopped it. If it wins, the selection says so."
              decision={(field) => ({
                kind: DecisionKind.OVERRULE,
                candidateId,
                score: field("score") ? Number(field("score")) : undefined,
              })}
              done={() => `Let #${candidateId} past`}
            >
              <Field label="Score" name="score" hint="if the stage gave none" input={ANY_NUMBER} />
            </DecisionAction>
          )}
          <DecisionAction
            label="Veto"
            class="danger"
            danger
            title={`Veto #${candidateId}`}
            effect="It can neither win nor be a parent. A veto can be lifted."
            decision={(field) => ({
              kind: DecisionKind.VETO,
              candidateId,
              descendants: field("descendants") !== "",
            })}
            done={({ affected }) =>
              affected > 1 ? `Vetoed ${plural(affected, "candidate")}` : `Vetoed #${candidateId}`
            }
          >
            <CheckField name="descendants" label="Also all that is built on it, now and later" />
          </DecisionAction>
        </>
      )}
    </>
  );
}
