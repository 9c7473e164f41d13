import type { OpenTask } from "#proto/task";
import { TaskKind } from "#proto/task_kind";
import { CandidateLinks } from "../../components/CandidateLink";
import { Card } from "../../components/Card";
import { Empty } from "../../components/Empty";
import { Loaded } from "../../components/Loaded";
import { Table } from "../../components/Table";
import { useLimit } from "../../components/useLimit";
import { list } from "../../data/api";
import { useProblem } from "../../data/problem";
import { useQuery } from "../../data/query";
import { problemUrl } from "../../data/route";
import { date } from "../../text/format";

export function useManualTasks() {
  const { name } = useProblem();
  const load = async () =>
    (await list("listTasks", { problem: name, onlyManual: true }, (page) => page.tasks)).items;
  return useQuery(name, load, { everyMs: 2500 });
}

export function titleOf({ kind, name, candidateIds }: OpenTask): string {
  if (kind === TaskKind.GENERATE) return "Write a candidate";
  if (kind !== TaskKind.COMPARE) return `Give a result for the stage ${name}`;
  if (candidateIds.length === 1) return "Confirm the only finalist";
  return candidateIds.length === 2 ? "Choose between two" : `Choose among ${candidateIds.length}`;
}

export function Tasks({ quietIfNone }: { quietIfNone: boolean }) {
  const { name } = useProblem();
  const query = useManualTasks();
  const [limit, moreButton] = useLimit(25);
  if (quietIfNone && !query.data?.length) return null;
  return (
    <Card title="Waiting for you" flush>
      <Loaded query={query}>
        {(tasks) =>
          tasks.length === 0 ? (
            <Empty title="Nothing needs you">
              Manual tasks, choices and sign-offs appear here.
            </Empty>
          ) : (
            <>
              <Table
                rows={tasks.slice(0, limit)}
                keyOf={(each) => each.id}
                columns={[
                  { title: "Task", class: "minor", cell: (each) => String(each.id) },
                  { title: "To do", class: "text", cell: titleOf },
                  {
                    title: "About",
                    cell: (each) =>
                      each.candidateIds.length > 0 && (
                        <span class="wrapping">
                          <CandidateLinks ids={each.candidateIds.slice(0, 10)} />
                          {each.candidateIds.length > 10 && ", …"}
                        </span>
                      ),
                  },
                  {
                    title: "Taken by",
                    class: "minor",
                    cell: (each) => each.holder && `${each.holder}, until ${date(each.deadline)}`,
                  },
                  {
                    title: "Actions",
                    class: "buttons",
                    cell: (each) => (
                      <a class="button small primary" href={problemUrl(name, `tasks/${each.id}`)}>
                        Answer
                      </a>
                    ),
                  },
                ]}
              />
              {moreButton(tasks.length > limit)}
            </>
          )
        }
      </Loaded>
    </Card>
  );
}
