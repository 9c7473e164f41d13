import type { Population } from "#proto/population";
import { CandidateLink } from "../../components/CandidateLink";
import { Card } from "../../components/Card";
import { Empty } from "../../components/Empty";
import { Loaded } from "../../components/Loaded";
import { Table } from "../../components/Table";
import { useLimit } from "../../components/useLimit";
import { list } from "../../data/api";
import { useProblem } from "../../data/problem";
import { COSTLY, useQuery } from "../../data/query";
import { count, digitsFor, score } from "../../text/format";
import { FeatureGrid } from "./FeatureGrid";
import { ParetoFront } from "./ParetoFront";

/** Each page replays the history, so only one is read. */
const MOST_MEMBERS = 1000;

export function Members({ population }: { population: Population }) {
  const { name, summary } = useProblem();
  const [limit, moreButton] = useLimit(12);
  const question = { problem: name, population: population.name };
  const query = useQuery(
    population.name,
    () => list("listMembers", question, (page) => page.members, MOST_MEMBERS),
    COSTLY,
  );
  const members = query.data?.items ?? [];
  const digits = digitsFor(members.slice(0, limit).map((each) => each.score));
  const picture = members[0]?.cell.length ? (
    <FeatureGrid members={members} />
  ) : summary.policy === "pareto" && members.length > 0 && summary.objective?.others.length ? (
    <ParetoFront members={members} />
  ) : undefined;
  return (
    <div class={picture ? "halves" : undefined}>
      {picture}
      <Card
        title={`Members of ${population.name}`}
        note={query.data?.more ? `the best ${count(MOST_MEMBERS)}` : "best first"}
        flush
      >
        <Loaded query={query}>
          {() =>
            members.length === 0 ? (
              <Empty title="It has no members yet" />
            ) : (
              <>
                <Table
                  rows={members.slice(0, limit)}
                  keyOf={(each) => each.candidateId}
                  classOf={(each) => each.candidateId === summary.best?.id && "winner"}
                  columns={[
                    { title: "Id", cell: (each) => <CandidateLink id={each.candidateId} /> },
                    { title: "Score", class: "number", cell: (each) => score(each.score, digits) },
                    { title: "Place", class: "text", cell: (each) => each.place || "–" },
                  ]}
                />
                {moreButton(members.length > limit)}
              </>
            )
          }
        </Loaded>
      </Card>
    </div>
  );
}
