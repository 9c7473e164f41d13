import { DecisionKind } from "#proto/decision";
import type { Decision } from "#proto/decision";
import { CandidateLink } from "../../components/CandidateLink";
import { Card } from "../../components/Card";
import { Empty } from "../../components/Empty";
import { Loaded } from "../../components/Loaded";
import { Table } from "../../components/Table";
import { useLimit } from "../../components/useLimit";
import { list } from "../../data/api";
import { useProblem } from "../../data/problem";
import { RELAXED, useQuery } from "../../data/query";
import { capital, date, joined, plural, score, word } from "../../text/format";

function describe(decision: Decision) {
  const details = joined(
    decision.note,
    decision.approach,
    decision.forkName && `as ${decision.forkName}`,
    decision.selectionId > 0 && `in selection ${decision.selectionId}`,
    decision.score !== undefined && `with the score ${score(decision.score)}`,
    decision.descendants && "with its descendants",
    decision.affected > 1 && plural(decision.affected, "candidate"),
  );
  return (
    <>
      <strong>{capital(word(DecisionKind, decision.kind))}</strong>{" "}
      {decision.candidateId > 0 && <CandidateLink id={decision.candidateId} />} {details}
    </>
  );
}

export function DecisionLog() {
  const { name } = useProblem();
  const [limit, moreButton] = useLimit(50);
  const query = useQuery(
    name,
    () => list("listDecisions", { problem: name }, (page) => page.decisions),
    RELAXED,
  );
  return (
    <Card title="Record" note="newest first" flush>
      <Loaded query={query}>
        {({ items }) =>
          items.length === 0 ? (
            <Empty title="No decisions yet">
              Each veto, note, ban, choice and sign-off is recorded here for good.
            </Empty>
          ) : (
            <>
              <Table
                rows={items.toReversed().slice(0, limit)}
                keyOf={(each) => each.id}
                columns={[
                  { title: "No.", class: "minor", cell: (each) => String(each.id) },
                  { title: "Decision", class: "text", cell: describe },
                  { title: "Why", class: "text", cell: (each) => each.why },
                  { title: "Who", cell: (each) => each.who },
                  { title: "When", cell: (each) => date(each.createTime) },
                ]}
              />
              {moreButton(items.length > limit)}
            </>
          )
        }
      </Loaded>
    </Card>
  );
}
