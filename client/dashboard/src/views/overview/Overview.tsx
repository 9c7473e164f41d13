import { Loaded } from "../../components/Loaded";
import { call } from "../../data/api";
import { useNodes } from "../../data/nodes";
import { useProblem } from "../../data/problem";
import { RELAXED, useQuery } from "../../data/query";
import { Attention } from "./Attention";
import { Funnel } from "./Funnel";
import { Headlines } from "./Headlines";
import { Progress } from "./Progress";
import { WhyItLeads } from "./WhyItLeads";
import { Yield } from "./Yield";

export function Overview() {
  const { name } = useProblem();
  const nodes = useNodes(name);
  const funnel = useQuery(name, () => call("getFunnel", { problem: name }), RELAXED);
  return (
    <div class="stack">
      <Attention />
      <Headlines />
      <div class="split">
        <Progress query={nodes} />
        <WhyItLeads nodes={nodes.data} />
      </div>
      <Loaded query={funnel}>
        {(data) => (
          <div class="halves">
            <Funnel funnel={data} />
            <Yield funnel={data} />
          </div>
        )}
      </Loaded>
    </div>
  );
}
