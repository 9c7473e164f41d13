import { DiagnosisBadge } from "../../components/Badge";
import { CandidateLink } from "../../components/CandidateLink";
import { Card } from "../../components/Card";
import { Empty } from "../../components/Empty";
import { Loaded } from "../../components/Loaded";
import { Table } from "../../components/Table";
import { useLimit } from "../../components/useLimit";
import { list } from "../../data/api";
import { useProblem } from "../../data/problem";
import { COSTLY, useQuery } from "../../data/query";
import { option, urlWith } from "../../data/route";
import { capital, count, digitsFor, joined, percent, score } from "../../text/format";
import { Approaches } from "./Approaches";
import { Members } from "./Members";

export function Populations() {
  const { name, summary } = useProblem();
  const [limit, moreButton] = useLimit(100);
  const query = useQuery(
    name,
    () => list("listPopulations", { problem: name }, (page) => page.populations, limit),
    COSTLY,
    limit,
  );
  const all = query.data?.items ?? [];
  const chosen =
    all.find((each) => each.name === option("name")) ??
    all.find((each) => each.best?.candidateId === summary.best?.id) ??
    all[0];
  const digits = digitsFor(all.map((each) => each.best?.score));
  const diversity = summary.diversity.at(-1);
  const note =
    diversity &&
    `of the last 20 candidates, ${percent(diversity.repeats)} were repeats, and their spread is ${diversity.spread.toFixed(2)}`;
  return (
    <div class="stack">
      <Card title="Populations" note={note} flush>
        <Loaded query={query}>
          {({ items, more }) =>
            items.length === 0 ? (
              <Empty title="No populations yet">
                They are the groups that the policy draws parents from.
              </Empty>
            ) : (
              <>
                <Table
                  rows={items}
                  keyOf={(each) => each.name}
                  classOf={(each) => items.length > 1 && each === chosen && "chosen"}
                  columns={[
                    {
                      title: "Name",
                      cell: (each) => (
                        <a href={urlWith({ name: each.name })}>{capital(each.name)}</a>
                      ),
                    },
                    { title: "Members", class: "number", cell: (each) => count(each.members) },
                    {
                      title: "Best score",
                      class: "number",
                      cell: ({ best }) => best && score(best.score, digits),
                    },
                    {
                      title: "Best",
                      cell: ({ best }) => best && <CandidateLink id={best.candidateId} />,
                    },
                    {
                      title: "Trend",
                      cell: ({ convergence }) =>
                        convergence && <DiagnosisBadge diagnosis={convergence.diagnosis} />,
                    },
                    {
                      title: "State",
                      class: "text minor",
                      cell: (each) => joined(capital(each.state), each.convergence?.evidence),
                    },
                  ]}
                />
                {moreButton(more)}
              </>
            )
          }
        </Loaded>
      </Card>
      {chosen && <Members key={chosen.name} population={chosen} />}
      <Approaches />
    </div>
  );
}
