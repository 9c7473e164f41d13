import { ApproachState } from "#proto/approach";
import type { Approach } from "#proto/approach";
import { DecisionKind } from "#proto/decision";
import { DecisionAction } from "../../actions/Action";
import { Field } from "../../actions/Field";
import { Badge } from "../../components/Badge";
import type { Tone } from "../../components/Badge";
import { CandidateLink } from "../../components/CandidateLink";
import { Card } from "../../components/Card";
import { Empty } from "../../components/Empty";
import { Loaded } from "../../components/Loaded";
import { Table } from "../../components/Table";
import { useLimit } from "../../components/useLimit";
import { list } from "../../data/api";
import { useProblem } from "../../data/problem";
import { RELAXED, useQuery } from "../../data/query";
import { capital, count, plural, score, word } from "../../text/format";

type Row = Pick<Approach, "name" | "state"> &
  Partial<Pick<Approach, "candidates" | "bestId" | "bestScore" | "sinceGain">>;

const TONES: Partial<Record<ApproachState, Tone>> = {
  [ApproachState.SUCCEEDED]: "good",
  [ApproachState.USED_UP]: "warn",
  [ApproachState.BANNED]: "bad",
};

/** As the daemon compares labels. */
const keyOf = (label: string) =>
  label
    .replace(/[^\dA-Za-z+#\u0080-\uffff]+/g, " ")
    .trim()
    .toLowerCase();

/** With no approach, the form asks for one. */
function Ban({ approach }: { approach?: string }) {
  return (
    <DecisionAction
      label={approach ? "Ban" : "Ban by name"}
      verb="Ban"
      class="small"
      danger
      title={approach ? `Ban “${approach}”` : "Ban an approach"}
      effect="Prompts forbid it, and its candidates are vetoed."
      decision={(field) => ({ kind: DecisionKind.BAN, approach: approach ?? field("approach") })}
      done={({ affected }) => `Banned, and vetoed ${plural(affected, "candidate")}`}
    >
      {!approach && <Field label="Approach" name="approach" required />}
    </DecisionAction>
  );
}

function Unban({ approach }: { approach: string }) {
  return (
    <DecisionAction
      label="Unban"
      class="small"
      title={`Unban “${approach}”`}
      effect="The candidates that the ban vetoed are restored. A ban in the problem file is lifted there."
      decision={() => ({ kind: DecisionKind.UNBAN, approach })}
      done={({ affected }) => `Unbanned, and restored ${plural(affected, "candidate")}`}
    />
  );
}

export function Approaches() {
  const { name, settings } = useProblem();
  const [limit, moreButton] = useLimit(50);
  const query = useQuery(
    name,
    () => list("listApproaches", { problem: name }, (page) => page.approaches, limit),
    RELAXED,
    limit,
  );
  const withUntriedBans = (tried: Row[]): Row[] => {
    const seen = new Set(tried.map((each) => keyOf(each.name)));
    const untried = settings.approaches?.banned.filter((each) => !seen.has(keyOf(each))) ?? [];
    return tried.concat(untried.map((name) => ({ name, state: ApproachState.BANNED })));
  };
  const rows = withUntriedBans(query.data?.items ?? []);
  return (
    <Card title="Approaches" tools={<Ban />} flush>
      <Loaded query={query}>
        {({ more }) =>
          rows.length === 0 ? (
            <Empty title="No approaches">
              An approach is a generator’s or a verifier’s label for a candidate’s method.
            </Empty>
          ) : (
            <>
              <Table
                rows={rows}
                keyOf={(each) => each.name}
                columns={[
                  {
                    title: "Approach",
                    class: "text",
                    cell: (each) =>
                      each.state === ApproachState.BANNED ? (
                        <s class="muted">{each.name}</s>
                      ) : (
                        each.name
                      ),
                  },
                  {
                    title: "State",
                    cell: ({ state }) => (
                      <Badge tone={TONES[state]}>{capital(word(ApproachState, state))}</Badge>
                    ),
                  },
                  {
                    title: "Candidates",
                    class: "number minor",
                    cell: (each) => each.candidates && count(each.candidates),
                  },
                  {
                    title: "Since a gain",
                    class: "number minor",
                    cell: (each) => each.sinceGain !== undefined && count(each.sinceGain),
                  },
                  {
                    title: "Best score",
                    class: "number",
                    cell: (each) => each.bestScore !== undefined && score(each.bestScore),
                  },
                  {
                    title: "Best",
                    class: "minor",
                    cell: (each) => !!each.bestId && <CandidateLink id={each.bestId} />,
                  },
                  {
                    title: "Actions",
                    class: "buttons",
                    cell: (each) =>
                      each.state === ApproachState.BANNED ? (
                        <Unban approach={each.name} />
                      ) : (
                        <Ban approach={each.name} />
                      ),
                  },
                ]}
              />
              {moreButton(more)}
            </>
          )
        }
      </Loaded>
    </Card>
  );
}
