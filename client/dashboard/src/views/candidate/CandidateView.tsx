import type { Candidate } from "#proto/candidate";
import type { GetCandidateResponse } from "#proto/search_service";
import { CandidateActions } from "../../actions/CandidateActions";
import { Badge, StatusBadge } from "../../components/Badge";
import { Card } from "../../components/Card";
import { Choices } from "../../components/Choices";
import { Content } from "../../components/Content";
import { Download } from "../../components/Download";
import { Facts } from "../../components/Facts";
import { Loaded } from "../../components/Loaded";
import { useKeys } from "../../components/useKeys";
import { Verbatim } from "../../components/Verbatim";
import { call } from "../../data/api";
import { useCandidate, useProblem } from "../../data/problem";
import { useQuery } from "../../data/query";
import { candidateUrl, go, option, problemUrl } from "../../data/route";
import { bytes, date, score, signed } from "../../text/format";
import { Artifacts } from "./Artifacts";
import { Comparison } from "./Comparison";
import { Numbers } from "./Numbers";
import { originFacts } from "./originFacts";
import { Prompt } from "./Prompt";
import { Remarks } from "./Remarks";
import { Verdicts } from "./Verdicts";

function Details({
  candidate,
  verdicts,
  artifacts,
}: GetCandidateResponse & { candidate: Candidate }) {
  const { name, summary, settings, sign } = useProblem();
  const { id, parentIds, content, metrics, cases } = candidate;
  const parent = useCandidate(parentIds[0] ?? 0).data;
  const change =
    candidate.score !== undefined && parent?.score !== undefined
      ? candidate.score - parent.score
      : 0;
  const counted = (label: string, size: number) => (size ? `${label} (${size})` : label);
  const tabs = [
    { key: "content", label: "Content" },
    { key: "diff", label: "Diff" },
    { key: "verdicts", label: counted("Verdicts", verdicts.length) },
    { key: "artifacts", label: counted("Artifacts", artifacts.length) },
    { key: "prompt", label: "Prompt" },
  ];
  const tab = tabs.find(({ key }) => key === option("tab"))?.key ?? "content";
  return (
    <div class="stack">
      <div class="row subject">
        <h2>Candidate #{String(id)}</h2>
        <StatusBadge status={candidate.status} />
        {summary.best?.id === id && (
          <Badge tone="warn">{summary.best.selectionId ? "Winner" : "Leader"}</Badge>
        )}
        {candidate.pinned && <Badge tone="info">Pinned</Badge>}
        <div class="tools">
          <CandidateActions candidate={candidate} />
        </div>
      </div>
      <Remarks candidate={candidate} />
      <div class="split top">
        <section class="card" aria-label="Details">
          <header>
            <Choices label="Part" option="tab" chosen={tab} choices={tabs} />
            {tab === "content" && content && (
              <div class="tools">
                <Download
                  name={`candidate-${id}${settings.candidate?.suffix ?? ""}`}
                  content={content}
                />
              </div>
            )}
          </header>
          <div class="flush">
            {tab === "content" && <Content text={content} />}
            {tab === "diff" && <Comparison candidate={candidate} />}
            {tab === "verdicts" && <Verdicts verdicts={verdicts} />}
            {tab === "artifacts" && <Artifacts id={id} version={verdicts.length} />}
            {tab === "prompt" && <Prompt id={id} />}
          </div>
        </section>
        <div class="stack">
          {(candidate.score !== undefined || Object.keys(metrics).length > 0) && (
            <Card title="Result" class="result">
              <div class="stack">
                {candidate.score !== undefined && (
                  <div class="row baseline">
                    <span class="figure">{score(candidate.score, 9)}</span>
                    {change !== 0 && (
                      <span class="muted">
                        <span class={sign * change > 0 ? "better" : "worse"}>{signed(change)}</span>{" "}
                        on its parent
                      </span>
                    )}
                  </div>
                )}
                {summary.best?.id === candidate.id && summary.best.interval && (
                  <p class="muted">
                    That is one run. The mean of fresh runs is {score(summary.best.score)}.
                  </p>
                )}
                <Numbers
                  values={metrics}
                  except={candidate.score === undefined ? undefined : summary.objective?.metric}
                />
                {Object.keys(cases).length > 0 && (
                  <details>
                    <summary>Cases</summary>
                    <Numbers values={cases} />
                  </details>
                )}
                {candidate.feedback && <Verbatim label="Feedback" text={candidate.feedback} />}
              </div>
            </Card>
          )}
          <Card title="Origin">
            <div class="stack">
              {candidate.idea && <p>{candidate.idea}</p>}
              <Facts
                facts={[
                  ...originFacts(candidate),
                  ["Size", bytes(candidate.sizeBytes)],
                  ["Arrived", date(candidate.createTime)],
                ]}
              />
              <div class="row links">
                <a href={problemUrl(name, "tree", { node: id })}>In the tree</a>
                <a href={problemUrl(name, "candidates", { parent: id })}>Its children</a>
              </div>
            </div>
          </Card>
        </div>
      </div>
    </div>
  );
}

export function CandidateView({ id }: { id: number }) {
  const { name } = useProblem();
  const query = useQuery(`${id}`, () => call("getCandidate", { problem: name, id: BigInt(id) }), {
    restFactor: 20,
  });
  const visit = (other: number) =>
    other > 0 && go(candidateUrl(name, other, { tab: option("tab") }));
  useKeys({ "[": () => visit(id - 1), "]": () => visit(id + 1) });
  return (
    <Loaded query={query}>
      {(answer) => <Details {...answer} candidate={answer.candidate!} />}
    </Loaded>
  );
}
