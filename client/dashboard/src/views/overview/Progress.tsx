import { useMemo } from "preact/hooks";
import { Card } from "../../components/Card";
import { Choices, Toggle } from "../../components/Choices";
import { Empty } from "../../components/Empty";
import { Loaded } from "../../components/Loaded";
import { describeNode } from "../../data/nodes";
import type { Nodes } from "../../data/nodes";
import { useProblem } from "../../data/problem";
import type { Query } from "../../data/query";
import { candidateUrl, go, option } from "../../data/route";
import { Key } from "../../plots/Legend";
import { Scatter } from "../../plots/Scatter";
import { plural } from "../../text/format";
import { measuresOf, progressPicture } from "./progressPicture";
import type { Measure } from "./progressPicture";

function Plot({ nodes, measure }: { nodes: Nodes; measure: Measure }) {
  const { name, summary, sign } = useProblem();
  const { metric = "score", target } = summary.objective ?? {};
  const winner = Number(summary.best?.id ?? 0);
  const showOutliers = option("outliers") !== "";
  const { picture, outliers } = useMemo(
    () => progressPicture(nodes, measure, { metric, sign, winner, target, showOutliers }),
    [nodes, measure, metric, sign, winner, target, showOutliers],
  );
  if (picture.dots.length + picture.rug.length === 0)
    return (
      <Empty title="Nothing to plot yet">Each candidate appears here once it is verified.</Empty>
    );
  return (
    <>
      <Scatter
        label={`The scores of ${plural(picture.dots.length, "candidate")}, and the best so far`}
        picture={picture}
        describe={(id) => describeNode(nodes, id)}
        open={(id) => go(candidateUrl(name, id))}
      />
      <div class="legend">
        <Key mark="steps" label="Best so far" />
        <Key mark="dot" label="Passed" />
        {picture.rug.length > 0 && <Key mark="tick" label="Failed or vetoed" />}
        {picture.faintRug.length > 0 && <Key mark="tick duplicate" label="No score" />}
        {picture.winner !== undefined && (
          <Key mark="winner" label={summary.best?.selectionId ? "Winner" : "Leader"} />
        )}
        {picture.target !== undefined && <Key mark="target" label="Target" />}
        {outliers > 0 && (
          <Toggle
            label={`Fit ${plural(outliers, "outlier")}`}
            option="outliers"
            on={showOutliers}
          />
        )}
      </div>
    </>
  );
}

export function Progress({ query }: { query: Query<Nodes> }) {
  const measures = useMemo(() => (query.data ? measuresOf(query.data) : []), [query.data]);
  const measure = measures.find(({ key }) => key === option("by")) ?? measures[0];
  const tools = measure && measures.length > 1 && (
    <Choices label="Against" option="by" chosen={measure.key} choices={measures} />
  );
  return (
    <Card title="Progress" class="progress" tools={tools}>
      <Loaded query={query}>{(nodes) => <Plot nodes={nodes} measure={measure!} />}</Loaded>
    </Card>
  );
}
