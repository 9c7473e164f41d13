import type { Trial } from "#proto/selection";
import { TaskKind } from "#proto/task_kind";
import { CandidateLink, CandidateLinks } from "../../components/CandidateLink";
import { Card } from "../../components/Card";
import { Empty } from "../../components/Empty";
import { Loaded } from "../../components/Loaded";
import { Table } from "../../components/Table";
import { useLimit } from "../../components/useLimit";
import { list } from "../../data/api";
import { useProblem } from "../../data/problem";
import { TIMED, useQuery } from "../../data/query";
import { joined, score } from "../../text/format";

const kindOf = ({ kind, turns }: Trial) =>
  kind === TaskKind.RERUN
    ? "Fresh run"
    : kind === TaskKind.META_REVIEW
      ? "Meta-review"
      : turns > 0
        ? "Debate"
        : "Judgement";

function resultOf(trial: Trial) {
  if (trial.score !== undefined) return score(trial.score);
  if (trial.chosenId)
    return (
      <>
        Chose <CandidateLink id={trial.chosenId} />
      </>
    );
  return trial.advice ? (
    "Advice"
  ) : (
    <span class="worse">{trial.failure ? "Failed" : "No answer"}</span>
  );
}

/** Of a selection, or with 0 of the ladder. */
export function Trials({ selectionId }: { selectionId: bigint }) {
  const { name } = useProblem();
  const [limit, moreButton] = useLimit(20);
  const query = useQuery(
    `${selectionId}`,
    () => list("listTrials", { problem: name, selectionId }, (page) => page.trials, limit),
    TIMED,
    limit,
  );
  return (
    <Card title={selectionId ? "Trials" : "Matches of the ladder"} note="oldest first" flush>
      <Loaded query={query}>
        {({ items, more }) =>
          items.length === 0 ? (
            <Empty title="No run or judgement" />
          ) : (
            <>
              <Table
                rows={items}
                keyOf={(each) => each.id}
                columns={[
                  { title: "Kind", cell: kindOf },
                  {
                    title: "Of",
                    cell: (each) =>
                      each.candidateIds.length > 0 && (
                        <span class="wrapping">
                          <CandidateLinks ids={each.candidateIds} />
                        </span>
                      ),
                  },
                  { title: "Result", cell: resultOf },
                  {
                    title: "Reason",
                    class: "text",
                    cell: (each) =>
                      joined(
                        each.advice,
                        each.failure,
                        each.reason,
                        each.criticism && `Against the rest: ${each.criticism}`,
                      ),
                  },
                  { title: "By", class: "minor", cell: (each) => each.worker },
                ]}
              />
              {moreButton(more)}
            </>
          )
        }
      </Loaded>
    </Card>
  );
}
