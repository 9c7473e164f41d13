import { LessonKind } from "#proto/memory";
import type { Lesson } from "#proto/memory";
import { QuickAction } from "../../actions/Action";
import { Badge } from "../../components/Badge";
import type { Tone } from "../../components/Badge";
import { CandidateLink } from "../../components/CandidateLink";
import { Quoted } from "../../components/Sentence";
import { Verbatim } from "../../components/Verbatim";
import { call } from "../../data/api";
import { useProblem } from "../../data/problem";
import { capital, joined, plural, word } from "../../text/format";

const TONES: Partial<Record<LessonKind, Tone>> = {
  [LessonKind.FAILURE]: "bad",
  [LessonKind.WORKED]: "good",
  [LessonKind.NOTE]: "info",
  [LessonKind.ADVICE]: "info",
  [LessonKind.CRITICISM]: "warn",
};

export function LessonRow({ lesson }: { lesson: Lesson }) {
  const { name: problem } = useProblem();
  const { id, kind, pinned, retired, example, mend } = lesson;
  const worked = kind === LessonKind.WORKED;
  const update =
    (change: { pinned?: boolean; retired?: boolean }, done: string) =>
    async (requestId: string) => {
      await call("updateLesson", { requestId, problem, id, ...change });
      return done;
    };
  return (
    <article class={retired ? "lesson part retired" : "lesson part"}>
      <div class="row kind">
        <Badge tone={TONES[kind]}>{capital(word(LessonKind, kind))}</Badge>
        {pinned && <Badge tone="warn">Pinned</Badge>}
        {retired && <Badge>Retired</Badge>}
      </div>
      <div class="message">
        <p class="prose">
          <Quoted text={worked ? capital(lesson.message) : lesson.message} />
        </p>
        {!!example?.candidateId && (
          <p class="muted">
            {joined(
              worked ? plural(lesson.count, "gain") : `Seen ${plural(lesson.count, "time")}`,
              lesson.mends > 0 && `mended ${plural(lesson.mends, "time")}`,
              worked ? "latest in" : "first in",
            )}{" "}
            <CandidateLink id={example.candidateId} problem={example.problem} />
            {example.idea && `: ${example.idea}`}
          </p>
        )}
        {mend && (
          <details>
            <summary>How it was last mended</summary>
            <p>
              <CandidateLink id={mend.candidateId} problem={mend.problem} /> {mend.idea}
            </p>
            <Verbatim text={mend.change} />
          </details>
        )}
      </div>
      <div class="tools">
        <QuickAction
          class="small"
          label={pinned ? "Unpin" : "Pin"}
          run={update(
            { pinned: !pinned },
            pinned ? "Unpinned" : "Pinned: it comes first in every prompt",
          )}
        />
        <QuickAction
          class="small"
          label={retired ? "Restore" : "Retire"}
          run={update({ retired: !retired }, retired ? "Restored" : "Retired: it is in no prompt")}
        />
      </div>
    </article>
  );
}
