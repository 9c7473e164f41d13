import { TaskKind } from "#proto/task_kind";
import { FailureKind } from "#proto/verdict";
import type { Signal, Verdict } from "#proto/verdict";
import { Badge } from "../../components/Badge";
import { Empty } from "../../components/Empty";
import { Facts } from "../../components/Facts";
import { Notice } from "../../components/Notice";
import { Table } from "../../components/Table";
import { useLimit } from "../../components/useLimit";
import { Verbatim } from "../../components/Verbatim";
import { capital, duration, joined, secondsOf, word } from "../../text/format";
import { Numbers } from "./Numbers";

// eslint-disable-next-line no-control-regex
const withoutColours = (log: string) => log.replace(/\x1b\[[\d;]*m/g, "");

function Gist({ signal }: { signal: Signal }) {
  const frame = signal.frames.at(-1);
  const unnamed = signal.failingCount - signal.failingTests.length;
  return (
    <Facts
      facts={[
        ["Error", joined(signal.kind, signal.message)],
        [
          "At",
          frame && (
            <code>
              {frame.file}:{frame.line} {frame.code}
            </code>
          ),
        ],
        [
          "Failing tests",
          signal.failingTests.join(", ") + (unnamed > 0 ? ` and ${unnamed} more` : ""),
        ],
        ["Expected", signal.expected && <code>{signal.expected}</code>],
        ["Actual", signal.actual && <code>{signal.actual}</code>],
        ["Suggestion", signal.suggestion],
      ]}
    />
  );
}

function Finding({ verdict, outdated }: { verdict: Verdict; outdated: boolean }) {
  const { failure, logs, reviews } = verdict;
  const failureQuotesLogs = !!logs?.err && failure?.message.includes(logs.err.trim());
  return (
    <article class="stack part">
      <div class="row">
        <strong>{verdict.stage}</strong>
        {failure ? (
          <Badge tone="bad">{capital(word(FailureKind, failure.kind))}</Badge>
        ) : verdict.partial ? (
          <Badge tone="info">Partial</Badge>
        ) : (
          <Badge tone="good">Passed</Badge>
        )}
        {verdict.kind > TaskKind.VERIFY && <Badge>{capital(word(TaskKind, verdict.kind))}</Badge>}
        {outdated && <Badge>Before a rescoring</Badge>}
        <span class="tools muted">
          {joined(verdict.duration && duration(secondsOf(verdict.duration)), verdict.worker)}
        </span>
      </div>
      {verdict.blocked && (
        <Notice tone="warn" title="The sandbox may have blocked it.">
          {verdict.blocked}
        </Notice>
      )}
      {failure?.signal && <Gist signal={failure.signal} />}
      {failure?.message !== failure?.signal?.message && (
        <Verbatim label="Failure" text={failure?.message} />
      )}
      <Numbers values={verdict.metrics} />
      <Verbatim label="Feedback" text={verdict.feedback} />
      {reviews.map((review, index) => (
        <Table
          rows={review.ratings}
          keyOf={(each) => each.field}
          columns={[
            {
              title: reviews.length > 1 ? `Review ${index + 1}` : "Review",
              cell: (each) => each.field,
            },
            { title: "Level", class: "number", cell: (each) => each.level },
            { title: "Comment", class: "text", cell: (each) => each.comment },
          ]}
        />
      ))}
      {(logs?.out || logs?.err) && (
        <details open={!failureQuotesLogs}>
          <summary>Logs</summary>
          <div class="stack">
            <Verbatim label="Standard output" text={withoutColours(logs.out)} />
            <Verbatim label="Standard error" text={withoutColours(logs.err)} />
          </div>
        </details>
      )}
    </article>
  );
}

export function Verdicts({ verdicts }: { verdicts: Verdict[] }) {
  const [limit, moreButton] = useLimit(30);
  const version = verdicts.at(-1)?.verifierVersion;
  if (verdicts.length === 0) return <Empty title="No verdicts">No stage has run on it.</Empty>;
  const newestVersionFirst = verdicts.toSorted((a, b) =>
    Number(b.verifierVersion - a.verifierVersion),
  );
  return (
    <>
      {newestVersionFirst.slice(0, limit).map((each) => (
        <Finding verdict={each} outdated={each.verifierVersion !== version} />
      ))}
      {moreButton(verdicts.length > limit)}
    </>
  );
}
