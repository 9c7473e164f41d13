import { Card } from "../../components/Card";
import { Toggle } from "../../components/Choices";
import { Empty } from "../../components/Empty";
import { Loaded } from "../../components/Loaded";
import { useLimit } from "../../components/useLimit";
import { list } from "../../data/api";
import { useProblem } from "../../data/problem";
import { useQuery } from "../../data/query";
import { option, setOptions } from "../../data/route";
import { count } from "../../text/format";
import { LessonRow } from "./LessonRow";
import { Signals } from "./Signals";

/** They are ordered here, so only so many are read. A search finds any. */
const MOST_LESSONS = 2000;

export function Memory() {
  const { name } = useProblem();
  const [limit, moreButton] = useLimit(30);
  const [words, includeRetired] = [option("find"), option("retired") !== ""];
  const query = useQuery(
    name,
    () =>
      list(
        "listLessons",
        { problem: name, query: words, includeRetired },
        (page) => page.lessons,
        MOST_LESSONS,
      ),
    { everyMs: 3000, restMs: 2000, restFactor: 10 },
    `${includeRetired}/${words}`,
  );
  const tools = (
    <>
      <Toggle label="Show retired" option="retired" on={includeRetired} />
      <input
        type="search"
        aria-label="Find lessons"
        placeholder="Find lessons"
        value={words}
        onInput={(event) => setOptions({ find: event.currentTarget.value })}
      />
    </>
  );
  const note = query.data?.more
    ? `of the oldest ${count(MOST_LESSONS)}; a search finds any`
    : "what prompts recall";
  return (
    <div class="stack">
      <Card title="Lessons" note={note} tools={tools} flush>
        <Loaded query={query}>
          {({ items }) => {
            if (items.length === 0)
              return words ? (
                <Empty title="No lesson matches" />
              ) : (
                <Empty title="No lessons yet">
                  Failures, gains and your own notes collect here.
                </Empty>
              );
            const ordered = words
              ? items
              : items.toSorted(
                  (a, b) => Number(b.pinned) - Number(a.pinned) || Number(b.count - a.count),
                );
            return (
              <>
                {ordered.slice(0, limit).map((lesson) => (
                  <LessonRow key={String(lesson.id)} lesson={lesson} />
                ))}
                {moreButton(items.length > limit)}
              </>
            );
          }}
        </Loaded>
      </Card>
      <Signals />
    </div>
  );
}
