import { CandidateStatus } from "#proto/candidate";
import { CandidateOrder } from "#proto/search_service";
import { Badge, StatusBadge } from "../components/Badge";
import { CandidateLink } from "../components/CandidateLink";
import { Card } from "../components/Card";
import { Choices, Picker } from "../components/Choices";
import { Empty } from "../components/Empty";
import { Loaded } from "../components/Loaded";
import { Table } from "../components/Table";
import { useLimit } from "../components/useLimit";
import { list } from "../data/api";
import { useProblem } from "../data/problem";
import { useQuery } from "../data/query";
import { option, parseId, urlWith } from "../data/route";
import { gistOf, makerOf } from "../text/candidate";
import { bytes, capital, digitsFor, score } from "../text/format";

const ORDERS = new Map([
  ["newest", CandidateOrder.NEWEST],
  ["best", CandidateOrder.BEST],
  ["oldest", CandidateOrder.OLDEST],
]);
const STATUSES = new Map([
  ["passed", CandidateStatus.PASSED],
  ["failed", CandidateStatus.FAILED],
  ["duplicate", CandidateStatus.DUPLICATE],
  ["pending", CandidateStatus.PENDING],
  ["partial", CandidateStatus.PARTIAL],
  ["vetoed", CandidateStatus.VETOED],
]);
const ANY = { key: "", label: "Any" };
const choicesOf = (names: Map<string, number>) =>
  [...names.keys()].map((key) => ({ key, label: capital(key) }));

export function Candidates() {
  const { name, summary } = useProblem();
  const [limit, moreButton] = useLimit(50);
  const order = ORDERS.has(option("order")) ? option("order") : "newest";
  const status = order === "best" ? "" : option("status");
  const [generator, parent] = [option("generator"), parseId(option("parent"))];
  const question = {
    problem: name,
    order: ORDERS.get(order),
    status: STATUSES.get(status),
    generator,
    parentId: BigInt(parent),
  };
  const query = useQuery(
    JSON.stringify([order, status, generator, parent]),
    () => list("listCandidates", question, (page) => page.candidates, limit),
    { restFactor: 10 },
    limit,
  );
  const generators = Object.keys(summary.generators).sort();
  const digits = digitsFor(query.data?.items.map((each) => each.score) ?? []);
  const tools = (
    <>
      {generators.length > 1 && (
        <Picker
          label="Generator"
          option="generator"
          chosen={generator}
          choices={[ANY, ...generators.map((key) => ({ key, label: key }))]}
        />
      )}
      {order !== "best" && (
        <Picker
          label="Status"
          option="status"
          chosen={status}
          choices={[ANY, ...choicesOf(STATUSES)]}
        />
      )}
      <Choices label="Order" option="order" chosen={order} choices={choicesOf(ORDERS)} />
    </>
  );
  const note = parent > 0 && (
    <>
      children of <CandidateLink id={parent} /> · <a href={urlWith({ parent: "" })}>show all</a>
    </>
  );
  return (
    <Card title="Candidates" note={note} tools={tools} flush>
      <Loaded query={query}>
        {({ items, more }) =>
          items.length === 0 ? (
            <Empty title="No candidate matches" />
          ) : (
            <>
              <Table
                rows={items}
                keyOf={(each) => each.id}
                classOf={(each) => each.id === summary.best?.id && "winner"}
                columns={[
                  { title: "Id", cell: (each) => <CandidateLink id={each.id} /> },
                  {
                    title: "Status",
                    cell: (each) => (
                      <>
                        <StatusBadge status={each.status} />{" "}
                        {each.pinned && <Badge tone="info">Pinned</Badge>}
                      </>
                    ),
                  },
                  {
                    title: "Score",
                    class: "number",
                    cell: (each) => each.score !== undefined && score(each.score, digits),
                  },
                  {
                    title: "Idea or failure",
                    class: "text",
                    cell: (each) => gistOf(each) && <span class="clamp">{gistOf(each)}</span>,
                  },
                  {
                    title: "Parent",
                    class: "minor",
                    cell: ({ parentIds: [first] }) => first && <CandidateLink id={first} />,
                  },
                  { title: "Made by", class: "minor", cell: makerOf },
                  { title: "Size", class: "number minor", cell: (each) => bytes(each.sizeBytes) },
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
