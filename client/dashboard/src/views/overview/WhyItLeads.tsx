import { useMemo } from "preact/hooks";
import type { Candidate } from "#proto/candidate";
import { Card } from "../../components/Card";
import { Empty } from "../../components/Empty";
import { call } from "../../data/api";
import { hasPassed, lineOf } from "../../data/nodes";
import type { Nodes } from "../../data/nodes";
import { useCandidate, useProblem } from "../../data/problem";
import { ONCE, useQuery } from "../../data/query";
import { candidateUrl, problemUrl } from "../../data/route";
import { makerOf } from "../../text/candidate";
import { plural, signed } from "../../text/format";
import { Evidence } from "../selections/Evidence";

const STEPS_SHOWN = 5;

interface Gain {
  id: number;
  change: number;
}

/** The largest gains over the best before them in that line, oldest first. */
function largestGains(nodes: Nodes, line: number[], sign: number): Gain[] {
  const gains: Gain[] = [];
  let best: number | undefined;
  for (const id of line) {
    const score = nodes.score[id]!;
    if (!hasPassed(nodes, id) || (best !== undefined && sign * score <= sign * best)) continue;
    if (best !== undefined) gains.push({ id, change: score - best });
    best = score;
  }
  return gains
    .sort((a, b) => sign * (b.change - a.change))
    .slice(0, STEPS_SHOWN)
    .sort((a, b) => a.id - b.id);
}

/** What a candidate with no idea of its own can show: the first line that its parent lacks. */
function FirstNewLine({ candidate }: { candidate: Candidate }) {
  const parent = useCandidate(candidate.parentIds[0] ?? 0).data;
  const line = useMemo(() => {
    const old = new Set(parent?.content.split("\n"));
    return parent && candidate.content.split("\n").find((each) => each.trim() && !old.has(each));
  }, [parent, candidate]);
  return line ? (
    <code>{line.trim().slice(0, 200)}</code>
  ) : (
    <span class="muted">{makerOf(candidate)}</span>
  );
}

function Step({ id, change }: Gain) {
  const { name } = useProblem();
  const candidate = useCandidate(id).data;
  return (
    <li>
      <a class="id" href={candidateUrl(name, id, { tab: "diff" })}>
        #{id}
      </a>
      <span class="clamp two">
        {candidate && (candidate.idea || <FirstNewLine candidate={candidate} />)}
      </span>
      <span class="better">{signed(change)}</span>
    </li>
  );
}

export function WhyItLeads({ nodes }: { nodes: Nodes | undefined }) {
  const {
    name,
    summary: { best, state },
    sign,
  } = useProblem();
  const [id, selectionId] = [Number(best?.id ?? 0), best?.selectionId];
  const selection = useQuery(
    `${selectionId}`,
    async () =>
      selectionId
        ? (await call("getSelection", { problem: name, id: selectionId })).selection
        : undefined,
    ONCE,
    state,
  ).data;
  const line = useMemo(() => (nodes ? lineOf(nodes, id) : []), [nodes, id]);
  const gains = useMemo(() => (nodes ? largestGains(nodes, line, sign) : []), [line, sign]);
  if (!best)
    return (
      <Card title="The leader">
        <Empty title="None yet">No candidate has passed every stage.</Empty>
      </Card>
    );
  return (
    <Card title={`Why #${id} ${selectionId ? "won" : "leads"}`} class="why">
      <div class="stack">
        {selection ? (
          <Evidence selection={selection} />
        ) : (
          !selectionId && (
            <p>It has the best score so far. A selection picks the winner when the search ends.</p>
          )
        )}
        {best.waived.length > 0 && (
          <p class="notice warn">It was let past: {best.waived.join(", ")}.</p>
        )}
        {gains.length > 0 && (
          <div>
            <h3>Largest gains in its line of {plural(line.length - 1, "step")}</h3>
            <ol class="gains">
              {gains.map((gain) => (
                <Step key={gain.id} {...gain} />
              ))}
            </ol>
          </div>
        )}
        <div class="row links">
          {line.length > 1 ? (
            <a href={candidateUrl(name, id, { tab: "diff", against: line[0] })}>
              All changes since #{line[0]}
            </a>
          ) : (
            <a href={candidateUrl(name, id)}>Its content</a>
          )}
          <a href={problemUrl(name, "tree", { node: id })}>In the tree</a>
          {selectionId && <a href={problemUrl(name, `selections/${selectionId}`)}>The finalists</a>}
        </div>
      </div>
    </Card>
  );
}
