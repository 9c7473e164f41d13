import { useMemo, useRef } from "preact/hooks";
import type { Candidate } from "#proto/candidate";
import { Goal } from "#proto/objective";
import type { Member } from "#proto/population";
import { CandidateOrder } from "#proto/search_service";
import { Card } from "../../components/Card";
import { Picker } from "../../components/Choices";
import { Empty } from "../../components/Empty";
import { Loaded } from "../../components/Loaded";
import { call, list } from "../../data/api";
import { pulse } from "../../data/live";
import { useProblem } from "../../data/problem";
import { COSTLY, useQuery } from "../../data/query";
import { candidateUrl, go, option } from "../../data/route";
import { Key } from "../../plots/Legend";
import type { Picture } from "../../plots/paintScatter";
import { Scatter, padded } from "../../plots/Scatter";
import { score } from "../../text/format";

/** So many of the best by score are plotted behind the front. */
const BACKDROP = 200;
const MOST_PLOTTED_MEMBERS = 200;

const valueOf = (candidate: Candidate, metric: string) =>
  candidate.metrics[metric] ?? (metric === "size" ? Number(candidate.sizeBytes) : undefined);

/** Members come without metrics. Those that are not among the best are fetched singly, and kept. */
function usePlotted(members: Member[]) {
  const { name: problem } = useProblem();
  const fetched = useRef(new Map<string, Candidate>());
  const plotted = members.slice(0, MOST_PLOTTED_MEMBERS);
  async function load() {
    const { items } = await list(
      "listCandidates",
      { problem, order: CandidateOrder.BEST },
      (page) => page.candidates,
      BACKDROP,
    );
    for (const { candidateId: id, score } of plotted) {
      if (items.some((each) => each.id === id)) continue;
      const key = `${pulse.value.restarts}/${id}/${score}`;
      if (!fetched.current.has(key))
        fetched.current.set(key, {
          ...(await call("getCandidate", { problem, id })).candidate!,
          content: "",
        });
      items.push(fetched.current.get(key)!);
    }
    return items;
  }
  return useQuery(problem, load, COSTLY, plotted.map((each) => each.candidateId).join());
}

export function ParetoFront({ members }: { members: Member[] }) {
  const { name, summary, sign } = useProblem();
  const { metric, others } = summary.objective!;
  const other = others.find((each) => each.metric === option("x")) ?? others[0]!;
  const query = usePlotted(members);
  const better = (maximize: boolean) => `${maximize ? "higher" : "lower"} is better`;

  const { points, picture } = useMemo(() => {
    const points = (query.data ?? []).filter(
      (each) => each.score !== undefined && valueOf(each, other.metric) !== undefined,
    );
    const [xs, ys] = [
      points.map((each) => valueOf(each, other.metric)!),
      points.map((each) => each.score!),
    ];
    const dots = points.map((_, index) => index);
    const onFront = new Set(members.map((each) => each.candidateId));
    const direction = other.goal === Goal.MINIMIZE ? 1 : -1;
    const winner = points.findIndex((each) => each.id === summary.best?.id);
    const axis = (label: string, values: number[]) => ({
      label,
      range: padded(Math.min(...values), Math.max(...values)),
      format: (value: number) => score(value, 10),
    });
    const front = dots
      .filter((index) => onFront.has(points[index]!.id))
      .sort((a, b) => direction * (xs[a]! - xs[b]!));
    const picture: Picture = {
      x: axis(`${other.metric} (${better(other.goal !== Goal.MINIMIZE)})`, xs),
      y: axis(`${metric} (${better(sign > 0)})`, ys),
      xs,
      ys,
      dots,
      rug: [],
      faintRug: [],
      steps: front,
      // With a third objective, the front is no staircase on any two.
      unjoined: others.length > 1,
      winner: winner < 0 ? undefined : winner,
    };
    return { points, picture };
  }, [query.data, members, other.metric, summary.best?.id]);

  const choices = others.map((each) => ({ key: each.metric, label: each.metric }));
  return (
    <Card
      title="Pareto front"
      class="progress"
      tools={
        others.length > 1 && (
          <Picker label="Against" option="x" chosen={other.metric} choices={choices} />
        )
      }
    >
      <Loaded query={query}>
        {() =>
          points.length === 0 ? (
            <Empty title={`No candidate has the metric ${other.metric}`} />
          ) : (
            <>
              <Scatter
                label={`The front of ${metric} against ${other.metric}`}
                picture={picture}
                describe={(index) =>
                  `#${points[index]!.id} · ${metric} ${score(picture.ys[index])} · ${other.metric} ${score(picture.xs[index])}`
                }
                open={(index) => go(candidateUrl(name, points[index]!.id))}
              />
              <div class="legend">
                <Key mark="passed" label="On the front" />
                <Key mark="dot" label={`Others of the best ${BACKDROP}`} />
                <Key mark="winner" label="Best score" />
              </div>
            </>
          )
        }
      </Loaded>
    </Card>
  );
}
