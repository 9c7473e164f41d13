import { DecisionKind } from "#proto/decision";
import type { Selection } from "#proto/selection";
import { Linked } from "../../components/Sentence";
import { capital, date } from "../../text/format";

/** What each selector found, what should make a person look twice, and who signed. */
export function Evidence({ selection: { evidence, cautions, signOff } }: { selection: Selection }) {
  if (evidence.length + cautions.length === 0 && !signOff) return null;
  return (
    <ul class="evidence">
      {evidence.map((line) => (
        <li>
          <Linked text={capital(line)} />
        </li>
      ))}
      {cautions.map((line) => (
        <li class="caution">
          <strong>Caution:</strong> <Linked text={line} />
        </li>
      ))}
      {signOff && (
        <li class={signOff.kind === DecisionKind.APPROVE ? undefined : "caution"}>
          {signOff.kind === DecisionKind.APPROVE ? "Approved" : "Rejected"} by {signOff.who} on{" "}
          {date(signOff.createTime)}
          {signOff.why && `: ${signOff.why}`}
        </li>
      )}
    </ul>
  );
}
