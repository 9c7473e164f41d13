import { useLayoutEffect, useRef } from "preact/hooks";
import { ProblemState } from "#proto/summary";
import { ProblemActions } from "../actions/ProblemActions";
import { StateBadge } from "../components/Badge";
import { CandidateLink } from "../components/CandidateLink";
import { Loaded } from "../components/Loaded";
import { useKeys } from "../components/useKeys";
import { call, isRefusal } from "../data/api";
import { ProblemContext, signOf, useProblem } from "../data/problem";
import { atRest } from "../data/live";
import { TIMED, useQuery } from "../data/query";
import { noticeReplacement } from "../data/replacement";
import { candidateUrl, go, parseId, problemUrl } from "../data/route";
import { capital, date, joined } from "../text/format";
import { CandidateView } from "./candidate/CandidateView";
import { Candidates } from "./Candidates";
import { Decisions } from "./decisions/Decisions";
import { TaskView } from "./decisions/TaskView";
import { Memory } from "./memory/Memory";
import { NoSuchPage } from "./NoSuchPage";
import { Overview } from "./overview/Overview";
import { Populations } from "./populations/Populations";
import { Selections } from "./selections/Selections";
import { Setup } from "./Setup";
import { TreeView } from "./tree/TreeView";

const TABS = [
  "",
  "tree",
  "candidates",
  "populations",
  "selections",
  "memory",
  "decisions",
  "setup",
];

interface Place {
  view: string;
  item: string;
}

function View({ view, item }: Place) {
  const id = parseId(item);
  switch (view) {
    case "":
      return <Overview />;
    case "tree":
      return <TreeView />;
    case "candidates":
      return !item ? <Candidates /> : id ? <CandidateView key={id} id={id} /> : <NoSuchPage />;
    case "populations":
      return <Populations />;
    case "selections":
      return <Selections item={item} />;
    case "memory":
      return <Memory />;
    case "decisions":
      return <Decisions />;
    case "tasks":
      return <TaskView key={id} id={id} />;
    case "setup":
      return <Setup />;
    default:
      return <NoSuchPage />;
  }
}

function Heading({ view }: { view: string }) {
  const { name, summary } = useProblem();
  const { best, forkedFrom } = summary;
  const current = view === "tasks" ? "decisions" : view;
  const tabs = useRef<HTMLElement>(null);
  useKeys({
    ...Object.fromEntries(TABS.map((tab, index) => [index + 1, () => go(problemUrl(name, tab))])),
    b: () => best && go(candidateUrl(name, best.id)),
  });
  useLayoutEffect(() => {
    tabs.current
      ?.querySelector("[aria-current]")
      ?.scrollIntoView({ block: "nearest", inline: "center" });
  }, [current]);
  return (
    <header class="heading">
      <div>
        <div class="row">
          <h1>{name}</h1>
          <StateBadge summary={summary} />
        </div>
        <p class="muted clamp">
          {joined(
            capital(summary.stateMessage),
            `Policy ${summary.policy}`,
            `Started ${date(summary.createTime)}`,
          )}
          {forkedFrom && (
            <>
              {" "}
              · Forked from{" "}
              <CandidateLink id={forkedFrom.candidateId} problem={forkedFrom.problem} />
            </>
          )}
        </p>
      </div>
      <ProblemActions />
      <nav ref={tabs} class="tabs" aria-label="Problem">
        {TABS.map((tab) => (
          <a
            key={tab}
            href={problemUrl(name, tab)}
            aria-current={tab === current ? "page" : undefined}
          >
            {capital(tab || "overview")}
            {tab === "decisions" && summary.waitingForPeople.length > 0 && (
              <i class="pip" title="Something waits for you" />
            )}
          </a>
        ))}
      </nav>
    </header>
  );
}

async function loadSummary(problem: string) {
  try {
    const answer = await call("getSummary", { problem });
    noticeReplacement(problem, answer.summary);
    return answer;
  } catch (error) {
    if (isRefusal(error, "PROBLEM_NOT_FOUND")) noticeReplacement(problem, undefined);
    throw error;
  }
}

export function ProblemPage({ name, view, item }: Place & { name: string }) {
  const standing = useQuery(name, () => loadSummary(name), TIMED);
  // It lists every file of the problem, and seldom changes.
  const setup = useQuery(name, () => call("getProblem", { problem: name }), {
    ignoreCursor: true,
    everyMs: 30_000,
  });
  const [summary, settings] = [standing.data?.summary, setup.data?.problem];
  const rests = summary?.state === ProblemState.FINISHED || !!summary?.awaitsPerson;
  useLayoutEffect(() => {
    atRest.set(rests);
    return () => atRest.set(false);
  }, [rests]);
  const data = summary && settings && { name, summary, settings, sign: signOf(summary) };
  return (
    <Loaded query={{ data, error: standing.error ?? setup.error }}>
      {(problem) => (
        <ProblemContext.Provider value={problem}>
          <Heading view={view} />
          <View view={view} item={item} />
        </ProblemContext.Provider>
      )}
    </Loaded>
  );
}
