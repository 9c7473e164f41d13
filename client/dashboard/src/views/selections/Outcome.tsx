import { SelectionState } from "#proto/selection";
import type { Selection } from "#proto/selection";
import { SignOff } from "../../actions/SignOff";
import { Badge } from "../../components/Badge";
import type { Tone } from "../../components/Badge";
import { Card } from "../../components/Card";
import { date, joined, plural, spend } from "../../text/format";
import { Evidence } from "./Evidence";
import { Finalists } from "./Finalists";

const STATES: Partial<Record<SelectionState, [string, Tone]>> = {
  [SelectionState.RUNNING]: ["Under way", "info"],
  [SelectionState.AWAITING_SIGN_OFF]: ["Awaits sign-off", "warn"],
  [SelectionState.DECIDED]: ["Decided", "good"],
  [SelectionState.REJECTED]: ["Rejected", "bad"],
  [SelectionState.ABANDONED]: ["Abandoned", "plain"],
};

export function Outcome({ selection }: { selection: Selection }) {
  const [state, tone] = STATES[selection.state] ?? [];
  const method = selection.settings?.by.map(({ kind }) => kind.case).join(", then ");
  return (
    <Card
      title={`Selection ${selection.id}`}
      note={<Badge tone={tone}>{state}</Badge>}
      tools={
        selection.state === SelectionState.AWAITING_SIGN_OFF && <SignOff selection={selection} />
      }
      flush
    >
      <div class="stack part">
        <Evidence selection={selection} />
        <p class="muted">
          {joined(
            `By ${method}`,
            date(selection.createTime),
            selection.trials > 0 && plural(selection.trials, "trial"),
            spend(selection.spent),
            !selection.concludes && "It does not end the search",
          )}
        </p>
      </div>
      <Finalists selection={selection} />
    </Card>
  );
}
