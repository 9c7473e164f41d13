import { DecisionKind } from "#proto/decision";
import type { Selection } from "#proto/selection";
import { DecisionAction } from "./Action";

/** The key closes an open form if another selection takes this one's place meanwhile. */
export function SignOff({ selection: { id: selectionId, winnerId } }: { selection: Selection }) {
  return (
    <>
      <DecisionAction
        key={`reject ${selectionId}`}
        label="Reject"
        class="danger"
        danger
        title={`Reject #${winnerId}`}
        effect="It is vetoed, and another winner is selected."
        decision={() => ({ kind: DecisionKind.REJECT, selectionId })}
        done={() => `Rejected #${winnerId}`}
      />
      <DecisionAction
        key={`approve ${selectionId}`}
        label="Approve"
        class="primary"
        title={`Approve #${winnerId}`}
        effect="The search finishes with this winner, and your sign-off is recorded for good."
        decision={() => ({ kind: DecisionKind.APPROVE, selectionId })}
        done={() => `Approved #${winnerId}`}
      />
    </>
  );
}
