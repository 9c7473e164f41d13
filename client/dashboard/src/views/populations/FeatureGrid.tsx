import type { Member } from "#proto/population";
import { Card } from "../../components/Card";
import { Picker } from "../../components/Choices";
import { Empty } from "../../components/Empty";
import { useProblem } from "../../data/problem";
import { candidateUrl, option } from "../../data/route";
import { ShadeKey } from "../../plots/Legend";
import { shading } from "../../plots/palette";
import { count, plural, score } from "../../text/format";

/** An axis with more bins shows several in each cell. */
const MOST_CELLS_ACROSS = 30;

/** The elites on two of the grid's axes. Of those that fall together, the best is shown. */
export function FeatureGrid({ members }: { members: Member[] }) {
  const { name, settings, summary, sign } = useProblem();
  const axes = members[0]!.cell.map((_, index) => {
    const feature = settings.search?.features[index];
    const bins = feature?.bins ?? 1;
    const merged = Math.ceil(bins / MOST_CELLS_ACROSS);
    return {
      key: String(index),
      label: feature?.metric ?? `feature ${index + 1}`,
      cells: Math.ceil(bins / merged),
      ends: feature?.min === undefined ? ["low", "high"] : [score(feature.min), score(feature.max)],
      placeOf: ({ cell }: Member) =>
        cell[index]! < 0 ? NaN : Math.floor(Math.min(Number(cell[index]), bins - 1) / merged),
    };
  });
  const across = axes.find(({ key }) => key === option("x")) ?? axes[0]!;
  const up = axes.find(({ key }) => key === option("y")) ?? axes[1];
  const [columns, rows] = [across.cells, up?.cells ?? 1];
  const cells = new Array<Member | undefined>(columns * rows).fill(undefined);
  for (const member of members) {
    const at = (rows - 1 - (up?.placeOf(member) ?? 0)) * columns + across.placeOf(member);
    if (!Number.isNaN(at)) cells[at] ??= member;
  }
  const filled = cells.filter((each) => each !== undefined);
  const shades = shading(
    filled.map((each) => each.score ?? 0),
    sign,
  );
  const tools = axes.length > 2 && (
    <>
      <Picker label="Across" option="x" chosen={across.key} choices={axes} />
      <Picker label="Up" option="y" chosen={up!.key} choices={axes} />
    </>
  );
  const ruler = (axis: typeof across, place: string) => (
    <div class={`ruler ${place}`}>
      <span>{axis.ends[0]}</span>
      <strong>{axis.label}</strong>
      <span>{axis.ends[1]}</span>
    </div>
  );
  return (
    <Card
      title="Feature grid"
      note={`${count(filled.length)} of ${plural(cells.length, "cell")} filled`}
      tools={tools}
    >
      {filled.length === 0 ? (
        <Empty title="No member has these metrics" />
      ) : (
        <div class="stack">
          <div class="feature-grid">
            {up && ruler(up, "up")}
            <div
              class={up ? "cells" : "cells single"}
              style={{ gridTemplateColumns: `repeat(${columns}, minmax(0, 1fr))` }}
            >
              {cells.map((member) => {
                if (!member) return <i />;
                const label = `#${member.candidateId} · ${score(member.score)} · ${member.place}`;
                const best = member.candidateId === summary.best?.id ? " winner" : "";
                return (
                  <a
                    href={candidateUrl(name, member.candidateId)}
                    class={`shade-${shades.shadeOf(member.score ?? 0)}${best}`}
                    title={label}
                    aria-label={label}
                  >
                    {columns <= 12 && rows <= 16 && (
                      <span class="minor">{score(member.score, 3)}</span>
                    )}
                  </a>
                );
              })}
            </div>
            {ruler(across, "across")}
          </div>
          <div class="legend">
            <ShadeKey {...shades} />
          </div>
        </div>
      )}
    </Card>
  );
}
