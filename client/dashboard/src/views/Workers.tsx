import { Role } from "#proto/task";
import type { AttachedWorker, TaskQueue } from "#proto/view_service";
import { Badge } from "../components/Badge";
import { Card } from "../components/Card";
import { Empty } from "../components/Empty";
import { Loaded } from "../components/Loaded";
import { Bar } from "../components/Meter";
import { Table } from "../components/Table";
import { useLimit } from "../components/useLimit";
import { list } from "../data/api";
import { useQuery } from "../data/query";
import { problemUrl } from "../data/route";
import { capital, count, word } from "../text/format";

async function load(limit: number) {
  const queues: TaskQueue[][] = [];
  const workers = await list(
    "listWorkers",
    {},
    (page) => (queues.push(page.queues), page.workers),
    limit,
  );
  return { workers, queues: queues.flat() };
}

function Queues({ queues, workers }: { queues: TaskQueue[]; workers: AttachedWorker[] }) {
  if (queues.length === 0) return <Empty title="No task is open" />;
  const isServed = ({ role, problem }: TaskQueue) =>
    workers.some(
      ({ offer }) =>
        offer?.role === role && (offer.problems.length === 0 || offer.problems.includes(problem)),
    );
  return (
    <Table
      rows={queues}
      keyOf={(each) => `${each.problem}/${each.role}/${each.manual}`}
      columns={[
        {
          title: "Problem",
          cell: (each) => (
            <a href={problemUrl(each.problem, each.manual ? "decisions" : "")}>{each.problem}</a>
          ),
        },
        { title: "Role", cell: (each) => capital(word(Role, each.role)) },
        {
          title: "Needs",
          cell: (each) =>
            each.manual ? (
              <Badge tone="warn">A person</Badge>
            ) : (
              !isServed(each) && <Badge tone="bad">A worker</Badge>
            ),
        },
        { title: "Waiting", class: "number", cell: (each) => count(each.waiting) },
        { title: "Leased", class: "number", cell: (each) => count(each.leased) },
      ]}
    />
  );
}

function Attached({ workers }: { workers: AttachedWorker[] }) {
  if (workers.length === 0) {
    return (
      <Empty title="No worker is attached">
        A daemon gets one with <code>coppice worker --role verify</code>. The view of a database
        file has none.
      </Empty>
    );
  }
  return (
    <Table
      rows={workers}
      keyOf={(each) => each.name}
      columns={[
        { title: "Name", cell: (each) => <strong>{each.name}</strong> },
        { title: "Role", cell: (each) => capital(word(Role, each.offer?.role ?? 0)) },
        {
          title: "Busy slots",
          cell: (each) => (
            <div class="gauge">
              <Bar share={each.busy / each.slots} />
              {each.busy} of {each.slots}
            </div>
          ),
        },
        { title: "Takes", class: "text", cell: (each) => each.offer?.names.join(", ") },
        { title: "Labels", class: "text", cell: (each) => each.offer?.labels.join(", ") },
        { title: "Only for", class: "text", cell: (each) => each.offer?.problems.join(", ") },
      ]}
    />
  );
}

export function Workers() {
  const [limit, moreButton] = useLimit(1000);
  const query = useQuery("workers", () => load(limit), { everyMs: 1500 }, limit);
  return (
    <div class="stack">
      <div class="row title">
        <h1>Workers</h1>
      </div>
      <Loaded query={query}>
        {({ workers, queues }) => (
          <>
            <Card title="Queues" flush>
              <Queues queues={queues} workers={workers.items} />
            </Card>
            <Card title="Attached workers" flush>
              <Attached workers={workers.items} />
              {moreButton(workers.more)}
            </Card>
          </>
        )}
      </Loaded>
    </div>
  );
}
