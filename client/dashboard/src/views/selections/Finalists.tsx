import type { Finalist, Interval, Selection } from "#proto/selection";
import { Badge } from "../../components/Badge";
import { CandidateLink } from "../../components/CandidateLink";
import { Bar } from "../../components/Meter";
import { Table } from "../../components/Table";
import { useLimit } from "../../components/useLimit";
import { count, digitsFor, joined, plural, score, signed } from "../../text/format";

interface Measured {
  value: number;
  interval?: Interval;
}

/** Gives a cell that draws a value in its interval, on a scale that all rows share. */
function whiskers(
  finalists: Finalist[],
  read: (each: Finalist) => Measured | undefined,
  format: (value: number) => string,
) {
  const ends = finalists.flatMap((each) => {
    const found = read(each);
    return found ? [found.interval?.low ?? found.value, found.interval?.high ?? found.value] : [];
  });
  const [low, high] = [Math.min(...ends), Math.max(...ends)];
  const place = (value: number) => `${high > low ? (100 * (value - low)) / (high - low) : 50}%`;
  return (each: Finalist) => {
    const found = read(each);
    if (!found) return null;
    const { value, interval } = found;
    return (
      <div class="gauge">
        {high > low && (
          <svg class="whisker minor" aria-hidden="true">
            {interval && (
              <line x1={place(interval.low)} x2={place(interval.high)} y1="50%" y2="50%" />
            )}
            <circle cx={place(value)} cy="50%" r="3.5" />
          </svg>
        )}
        <span>
          {format(value)}
          {interval && interval.high > value && (
            <span class="muted"> ± {score(interval.high - value, 2)}</span>
          )}
        </span>
      </div>
    );
  };
}

export function Finalists({ selection: { finalists: all, winnerId } }: { selection: Selection }) {
  const [limit, moreButton] = useLimit(25);
  const finalists = all.slice(0, limit);
  const digits = digitsFor(finalists.map((each) => each.score));
  const mostVotes = Math.max(1, ...finalists.map((each) => each.votes ?? 0));
  return (
    <>
      <Table
        rows={finalists}
        keyOf={(each) => each.candidateId}
        classOf={(each) => each.candidateId === winnerId && "winner"}
        columns={[
          {
            title: "Id",
            cell: (each) => (
              <>
                <CandidateLink id={each.candidateId} />{" "}
                {each.vetoed ? (
                  <Badge tone="bad">Vetoed</Badge>
                ) : (
                  each.candidateId === winnerId && <Badge tone="warn">Winner</Badge>
                )}{" "}
                {each.pinned && <Badge tone="info">Pinned</Badge>}
              </>
            ),
          },
          {
            title: "Score",
            class: "number",
            hint: "In the search",
            cell: (each) => score(each.score, digits),
          },
          {
            title: "Holdout",
            class: "number",
            cell: (each) => each.holdoutScore !== undefined && score(each.holdoutScore),
          },
          {
            title: "Fresh runs",
            hint: "Their mean, with its 95% interval",
            cell: whiskers(
              finalists,
              ({ confirmed }) =>
                confirmed?.mean === undefined
                  ? undefined
                  : { value: confirmed.mean, interval: confirmed.interval },
              (mean) => score(mean),
            ),
          },
          {
            title: "Runs",
            class: "number",
            cell: ({ confirmed }) =>
              !!confirmed?.runs &&
              joined(
                count(confirmed.runs),
                confirmed.failures > 0 && `${confirmed.failures} failed`,
              ),
          },
          {
            title: "Agreement",
            class: "number",
            hint: "Its mean likeness to the others",
            cell: (each) => each.agreement?.toFixed(2),
          },
          {
            title: "Copies",
            class: "number",
            cell: (each) => (each.copies > 1 || each.agreement !== undefined) && count(each.copies),
          },
          {
            title: "Votes",
            cell: ({ votes }) =>
              votes !== undefined && (
                <div class="gauge">
                  <Bar share={votes / mostVotes} />
                  {plural(votes, "vote")}
                </div>
              ),
          },
          {
            title: "Strength",
            hint: "Bradley-Terry, with its 95% interval",
            cell: whiskers(
              finalists,
              ({ rating }) => rating && { value: rating.strength, interval: rating.interval },
              (strength) => signed(Number(strength.toFixed(2))),
            ),
          },
          { title: "Elo", class: "number", cell: ({ rating }) => rating?.elo.toFixed(0) },
          {
            title: "Won",
            class: "number",
            cell: ({ rating }) => rating && `${rating.wins} of ${rating.wins + rating.losses}`,
          },
          {
            title: "Made by",
            class: "text minor",
            cell: (each) => joined(each.generator, each.approach),
          },
        ]}
      />
      {moreButton(all.length > limit)}
    </>
  );
}
