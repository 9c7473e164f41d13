import { useMemo } from "preact/hooks";
import type { Candidate } from "#proto/candidate";
import { CandidateLink } from "../../components/CandidateLink";
import { Diff } from "../../components/Diff";
import { Empty } from "../../components/Empty";
import { Loaded } from "../../components/Loaded";
import { useCandidate, useProblem } from "../../data/problem";
import { option, parseId, setOptions } from "../../data/route";
import { difference } from "../../text/difference";
import { count } from "../../text/format";

function Difference({ before, after }: { before: Candidate; after: Candidate }) {
  const rows = useMemo(
    () => difference(before.content, after.content),
    [before.content, after.content],
  );
  if (!rows)
    return (
      <Empty title="They differ too much to compare here">
        Download both, and use a tool of your own.
      </Empty>
    );
  if (rows.length === 0) return <Empty title="They are the same" />;
  const lines = (kind: string) => count(rows.filter((row) => row.kind === kind).length);
  return (
    <>
      <p class="caption">
        From <CandidateLink id={before.id} /> to #{String(after.id)}:{" "}
        <span class="better">{lines("added")} added</span>,{" "}
        <span class="worse">{lines("removed")} removed</span>
      </p>
      <Diff rows={rows} />
    </>
  );
}

/** The diff against its parent, or against any other. */
export function Comparison({ candidate }: { candidate: Candidate }) {
  const { best } = useProblem().summary;
  const parent = Number(candidate.parentIds[0] ?? 0);
  const against = parseId(option("against")) || parent;
  const other = useCandidate(against);
  const shortcuts = [
    { label: "Its parent", id: parent },
    { label: "The first", id: 1 },
    { label: "The best", id: Number(best?.id ?? 0) },
  ].filter(({ id }) => id > 0 && id !== Number(candidate.id));
  return (
    <>
      <form
        class="row toolbar"
        onSubmit={(event) => {
          event.preventDefault();
          setOptions({ against: new FormData(event.currentTarget).get("against") as string });
        }}
      >
        <label class="inline">
          Against #
          <input
            key={against}
            name="against"
            type="number"
            min="1"
            required
            class="short"
            defaultValue={against ? String(against) : ""}
          />
        </label>
        <button class="small">Compare</button>
        <div class="tools">
          {shortcuts.map(({ label, id }) => (
            <button
              key={label}
              type="button"
              class="small"
              onClick={() => setOptions({ against: id })}
            >
              {label}
            </button>
          ))}
        </div>
      </form>
      <Loaded query={other}>
        {(before) =>
          before ? (
            <Difference before={before} after={candidate} />
          ) : (
            <Empty title="It has no parent">Name another candidate to compare it with.</Empty>
          )
        }
      </Loaded>
    </>
  );
}
