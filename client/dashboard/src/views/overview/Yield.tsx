import type { Yield as Harvest } from "#proto/summary";
import type { GetFunnelResponse } from "#proto/view_service";
import { Card } from "../../components/Card";
import { Empty } from "../../components/Empty";
import { Table } from "../../components/Table";
import { compact, count, money, percent, tokensOf } from "../../text/format";

function Harvests({ title, harvests }: { title: string; harvests: Record<string, Harvest> }) {
  const rows = Object.entries(harvests)
    .map(([name, harvest]) => ({
      name,
      ...harvest,
      usd: harvest.spent?.costUsd ?? 0,
      tokens: tokensOf(harvest.spent),
    }))
    .sort((a, b) => Number(b.candidates - a.candidates) || a.name.localeCompare(b.name));
  const priced = rows.some(({ usd }) => usd > 0);
  const cost = ({ usd, tokens }: (typeof rows)[0], parts: number) =>
    tokens + usd > 0 && (parts === 0 ? "–" : priced ? money(usd / parts) : compact(tokens / parts));
  return (
    <Table
      rows={rows}
      keyOf={(each) => each.name}
      columns={[
        { title, class: "text", cell: (each) => each.name },
        { title: "Calls", class: "number", cell: (each) => count(each.candidates) },
        { title: "Passed", class: "number", cell: (each) => percent(each.passed, each.candidates) },
        {
          title: "Gains",
          class: "number",
          hint: "Those that bettered their parent",
          cell: (each) => count(each.gains),
        },
        { title: priced ? "Cost" : "Tokens", class: "number", cell: (each) => cost(each, 1) },
        { title: "Per gain", class: "number", cell: (each) => cost(each, Number(each.gains)) },
      ]}
    />
  );
}

export function Yield({ funnel: { generators, operators } }: { funnel: GetFunnelResponse }) {
  return (
    <Card title="Yield" class="yield" flush>
      {Object.keys(generators).length === 0 ? (
        <Empty title="No generator has answered yet" />
      ) : (
        <>
          <Harvests title="Generator" harvests={generators} />
          <Harvests title="Operator" harvests={operators} />
        </>
      )}
    </Card>
  );
}
