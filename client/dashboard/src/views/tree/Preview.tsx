import type { ComponentChildren } from "preact";
import { CandidateActions } from "../../actions/CandidateActions";
import { StatusBadge } from "../../components/Badge";
import { Linked } from "../../components/Sentence";
import { Card } from "../../components/Card";
import { Content } from "../../components/Content";
import { Facts } from "../../components/Facts";
import { Loaded } from "../../components/Loaded";
import { call } from "../../data/api";
import { useProblem } from "../../data/problem";
import { RELAXED, useQuery } from "../../data/query";
import { candidateUrl } from "../../data/route";
import { gistOf } from "../../text/candidate";
import { score } from "../../text/format";
import { originFacts } from "../candidate/originFacts";

/** The candidate that is selected in the tree. */
export function Preview({ id, children }: { id: number; children: ComponentChildren }) {
  const { name } = useProblem();
  const query = useQuery(
    `${id}`,
    async () => (await call("getCandidate", { problem: name, id: BigInt(id) })).candidate!,
    RELAXED,
  );
  return (
    <Card
      title={`Candidate #${id}`}
      class="preview"
      tools={query.data && <StatusBadge status={query.data.status} />}
    >
      <Loaded query={query}>
        {(candidate) => (
          <div key={id} class="stack">
            {candidate.score !== undefined && <span class="figure">{score(candidate.score)}</span>}
            {gistOf(candidate) && (
              <p class="clamp four">
                <Linked text={gistOf(candidate)} />
              </p>
            )}
            <Facts facts={originFacts(candidate)} />
            <div class="row">
              <a class="button primary" href={candidateUrl(name, id)}>
                Open
              </a>
              <CandidateActions candidate={candidate} />
              {children}
            </div>
            {candidate.content && (
              <div class="excerpt">
                <Content text={candidate.content} />
              </div>
            )}
          </div>
        )}
      </Loaded>
    </Card>
  );
}
