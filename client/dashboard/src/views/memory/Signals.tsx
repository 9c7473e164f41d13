import { FailureKind } from "#proto/verdict";
import { Card } from "../../components/Card";
import { Empty } from "../../components/Empty";
import { Loaded } from "../../components/Loaded";
import { Table } from "../../components/Table";
import { call } from "../../data/api";
import { useProblem } from "../../data/problem";
import { COSTLY, useQuery } from "../../data/query";
import { capital, compact, count, percent, word } from "../../text/format";

export function Signals() {
  const { name } = useProblem();
  const query = useQuery(name, () => call("getSignalQuality", { problem: name }), COSTLY);
  return (
    <Card title="Failures as feedback" note="how well each kind has steered the generators" flush>
      <Loaded query={query}>
        {({ signals }) =>
          signals.length === 0 ? (
            <Empty title="Nothing has failed" />
          ) : (
            <Table
              rows={signals}
              keyOf={(each) => `${each.stage}/${each.kind}`}
              columns={[
                {
                  title: "Failure",
                  class: "text",
                  cell: (each) =>
                    capital(word(FailureKind, each.kind)) + (each.stage && ` in ${each.stage}`),
                },
                { title: "Count", class: "number", cell: (each) => count(each.failures) },
                {
                  title: "Bits",
                  class: "number",
                  hint: "The entropy of their signatures. At 0, all read alike",
                  cell: (each) => each.bits.toFixed(1),
                },
                {
                  title: "Repairs",
                  class: "number",
                  hint: "Calls that set out from such a failure",
                  cell: (each) => count(each.attempts),
                },
                {
                  title: "Mended",
                  class: "number",
                  cell: (each) => percent(each.mends, each.attempts),
                },
                {
                  title: "Repeated",
                  class: "number",
                  cell: (each) => percent(each.repeats, each.attempts),
                },
                {
                  title: "Tokens per mend",
                  class: "number",
                  cell: (each) => !!each.tokensPerMend && compact(each.tokensPerMend),
                },
              ]}
            />
          )
        }
      </Loaded>
    </Card>
  );
}
