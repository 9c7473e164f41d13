import { SelectionState } from "#proto/selection";
import { list } from "../../data/api";
import { useProblem } from "../../data/problem";
import { useQuery } from "../../data/query";
import { Outcome } from "../selections/Outcome";
import { DecisionLog } from "./DecisionLog";
import { Tasks } from "./Tasks";

export function Decisions() {
  const { name } = useProblem();
  const selections = useQuery(
    name,
    () => list("listSelections", { problem: name }, (page) => page.selections),
    { restFactor: 10 },
  );
  const toSign = selections.data?.items.find(
    ({ state }) => state === SelectionState.AWAITING_SIGN_OFF,
  );
  return (
    <div class="stack">
      {toSign && <Outcome selection={toSign} />}
      <Tasks quietIfNone={toSign !== undefined} />
      <DecisionLog />
    </div>
  );
}
