import { SelectionState } from "#proto/selection";
import { Card } from "../../components/Card";
import { Empty } from "../../components/Empty";
import { Loaded } from "../../components/Loaded";
import { Notice } from "../../components/Notice";
import { list } from "../../data/api";
import { useProblem } from "../../data/problem";
import { TIMED, useQuery } from "../../data/query";
import { problemUrl } from "../../data/route";
import { Outcome } from "./Outcome";
import { Trials } from "./Trials";

/** `item` is a selection's id, `ladder`, or empty for the latest. */
export function Selections({ item }: { item: string }) {
  const { name, settings, summary } = useProblem();
  const query = useQuery(
    name,
    () => list("listSelections", { problem: name }, (page) => page.selections),
    { ...TIMED, restFactor: 10 },
  );
  return (
    <Loaded query={query}>
      {({ items }) => {
        const places = items
          .map(({ id }) => ({ key: String(id), label: `Selection ${id}` }))
          .reverse();
        if (settings.stages.some((stage) => stage.tournament))
          places.push({ key: "ladder", label: "Ladder" });
        const chosen = item || places[0]?.key;
        const selection = items.find(({ id }) => String(id) === chosen);
        return (
          <div class="stack">
            {places.length > 1 && (
              <nav class="choices" aria-label="Selections">
                {places.map(({ key, label }) => (
                  <a
                    key={key}
                    href={problemUrl(name, `selections/${key}`)}
                    aria-current={key === chosen ? "page" : undefined}
                  >
                    {label}
                  </a>
                ))}
              </nav>
            )}
            {selection?.state === SelectionState.RUNNING && summary.waitingForPeople.length > 0 && (
              <Notice
                tone="warn"
                title="A task waits for a person."
                action={
                  <a class="button primary" href={problemUrl(name, "decisions")}>
                    Decide
                  </a>
                }
              />
            )}
            {selection && <Outcome key={chosen} selection={selection} />}
            {(selection ? selection.trials > 0 : chosen === "ladder") && (
              <Trials key={`trials ${chosen}`} selectionId={selection?.id ?? 0n} />
            )}
            {!selection && chosen !== "ladder" && (
              <Card title="Selections">
                <Empty title={item ? "There is no such selection" : "No selection yet"}>
                  One picks the winner when the search ends. <code>coppice select</code> starts one
                  now.
                </Empty>
              </Card>
            )}
          </div>
        );
      }}
    </Loaded>
  );
}
