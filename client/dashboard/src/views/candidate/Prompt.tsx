import type { Transcript } from "#proto/candidate";
import { Empty } from "../../components/Empty";
import { Loaded } from "../../components/Loaded";
import { Verbatim } from "../../components/Verbatim";
import { call } from "../../data/api";
import { useProblem } from "../../data/problem";
import { ONCE, useQuery } from "../../data/query";
import { capital } from "../../text/format";

function Dialogue({ prompt, steps, reply }: Transcript) {
  return (
    <div class="stack part">
      {prompt.map(({ role, segments }) => (
        <Verbatim label={capital(role)} text={segments.map(({ text }) => text).join("")} />
      ))}
      {steps.map((step, index) => (
        <details>
          <summary>
            Step {index + 1}
            {step.tool && `: ${step.tool}`}
          </summary>
          <div class="stack">
            <Verbatim label="Said" text={step.said} />
            <Verbatim label="Arguments" text={step.arguments} />
            <Verbatim label="Result" text={step.result} />
          </div>
        </details>
      ))}
      <Verbatim label="Reply" text={reply} />
    </div>
  );
}

export function Prompt({ id }: { id: bigint }) {
  const { name } = useProblem();
  const query = useQuery(
    `${id}`,
    () => call("getCandidate", { problem: name, id, includeTranscript: true }),
    ONCE,
  );
  return (
    <Loaded query={query}>
      {({ transcript }) =>
        transcript && (transcript.prompt.length > 0 || transcript.reply) ? (
          <Dialogue {...transcript} />
        ) : (
          <Empty title="No prompt">It was made without one, as seeds and mutations are.</Empty>
        )
      }
    </Loaded>
  );
}
