import { PauseReason, ProblemState } from "#proto/summary";
import { Linked } from "../../components/Sentence";
import { Notice } from "../../components/Notice";
import { useProblem } from "../../data/problem";
import { problemUrl } from "../../data/route";
import { capital } from "../../text/format";

/** What the owner should do or look at. Nothing when all is well. */
export function Attention() {
  const { name, summary } = useProblem();
  const forPerson = summary.waitingForPeople;
  const forWorkers = summary.waitingForWorkers;
  return (
    <>
      {summary.state === ProblemState.PAUSED && summary.pauseReason !== PauseReason.OWNER && (
        <Notice tone="bad" title="Paused until this is mended.">
          <Linked text={capital(summary.stateMessage)} />
        </Notice>
      )}
      {forPerson.length > 0 && (
        <Notice
          tone="warn"
          title={summary.awaitsPerson ? "The search waits for you." : "This needs you."}
          action={
            <a class="button primary" href={problemUrl(name, "decisions")}>
              Decide
            </a>
          }
        >
          {capital(forPerson.join(", and "))}.
        </Notice>
      )}
      {forWorkers.length > 0 && (
        <Notice
          tone="info"
          title="Waiting for workers."
          action={
            <a class="button" href="#/workers">
              See workers
            </a>
          }
        >
          <Linked text={capital(forWorkers.join("; "))} />. Under <code>coppice view</code> no
          worker runs: end it, and run the search again.
        </Notice>
      )}
      {summary.warnings.map(({ kind, message }) => (
        <Notice key={kind} tone="warn" title="Warning.">
          <Linked text={capital(message)} />
        </Notice>
      ))}
    </>
  );
}
