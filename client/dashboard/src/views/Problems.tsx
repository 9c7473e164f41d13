import { PauseReason, ProblemState } from "#proto/summary";
import type { Summary } from "#proto/summary";
import { Badge, DiagnosisBadge, StateBadge } from "../components/Badge";
import { Empty } from "../components/Empty";
import { Loaded } from "../components/Loaded";
import { Meter } from "../components/Meter";
import { useLimit } from "../components/useLimit";
import { list } from "../data/api";
import { allowancesOf, shareUsed } from "../data/budget";
import { signOf } from "../data/problem";
import { TIMED, useQuery } from "../data/query";
import { problemUrl } from "../data/route";
import { Sparkline } from "../plots/Sparkline";
import { capital, joined, plural, score, secondsOf, spend } from "../text/format";

const isBroken = (each: Summary) =>
  each.state === ProblemState.PAUSED && each.pauseReason !== PauseReason.OWNER;
const needsPerson = (each: Summary) => isBroken(each) || each.waitingForPeople.length > 0;
const urgency = (each: Summary) =>
  needsPerson(each) ? 2 : each.state === ProblemState.FINISHED ? 0 : 1;

function Row({ summary }: { summary: Summary }) {
  const { name, best, warnings, stateMessage } = summary;
  const tightest = allowancesOf(summary).sort((a, b) => shareUsed(b) - shareUsed(a))[0];
  const forPerson = summary.waitingForPeople;
  const remark = summary.waitingForWorkers[0];
  return (
    <li class={needsPerson(summary) ? "card problem urgent" : "card problem"}>
      <div class="about">
        <div class="row">
          <h2>
            <a href={problemUrl(name)}>{name}</a>
          </h2>
          <StateBadge summary={summary} />
          {summary.state !== ProblemState.FINISHED && (
            <DiagnosisBadge diagnosis={summary.convergence?.diagnosis} />
          )}
          {warnings.length > 0 && <Badge tone="warn">{plural(warnings.length, "warning")}</Badge>}
        </div>
        {forPerson.length > 0 ? (
          <a class="call" href={problemUrl(name, "decisions")}>
            {capital(forPerson.join(", and "))} →
          </a>
        ) : (
          <p class="muted clamp">
            {remark
              ? `Waiting for: ${remark}`
              : capital(stateMessage) || `Policy ${summary.policy}`}
          </p>
        )}
      </div>
      <div class="best">
        <span class="figure">{score(best?.score)}</span>
        <span class="muted">
          {best
            ? joined(`#${best.id}`, `${signOf(summary) > 0 ? "higher" : "lower"} is better`)
            : "None has passed"}
        </span>
      </div>
      <div class="trend">
        <Sparkline summary={summary} />
      </div>
      <div class="spend">
        {tightest && <Meter allowance={tightest} />}
        <span class="muted">{spend(summary.spent)}</span>
      </div>
    </li>
  );
}

export function Problems() {
  const [limit, moreButton] = useLimit(100);
  const query = useQuery(
    "problems",
    () => list("listProblems", {}, (page) => page.summaries),
    TIMED,
  );
  const waiting = query.data?.items.filter(needsPerson).length;
  return (
    <div class="stack">
      <div class="row title">
        <h1>Problems</h1>
        {!!waiting && (
          <Badge tone="warn">
            {waiting} {waiting === 1 ? "needs" : "need"} you
          </Badge>
        )}
      </div>
      <Loaded query={query}>
        {({ items }) =>
          items.length === 0 ? (
            <div class="card">
              <Empty title="No problems yet">
                Start one with <code>coppice submit FOLDER</code>, and it appears here.
              </Empty>
            </div>
          ) : (
            <>
              <ul class="problems">
                {items
                  .toSorted(
                    (a, b) =>
                      urgency(b) - urgency(a) || secondsOf(b.createTime) - secondsOf(a.createTime),
                  )
                  .slice(0, limit)
                  .map((summary) => (
                    <Row key={summary.name} summary={summary} />
                  ))}
              </ul>
              {moreButton(items.length > limit)}
            </>
          )
        }
      </Loaded>
    </div>
  );
}
