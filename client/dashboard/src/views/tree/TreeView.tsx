import { useMemo, useState } from "preact/hooks";
import { Card } from "../../components/Card";
import { Toggle } from "../../components/Choices";
import { Empty } from "../../components/Empty";
import { Loaded } from "../../components/Loaded";
import { describeNode, hasPassed, useNodes } from "../../data/nodes";
import type { Nodes } from "../../data/nodes";
import { useProblem } from "../../data/problem";
import { candidateUrl, go, option, parseId, setOptions } from "../../data/route";
import { Key, ShadeKey } from "../../plots/Legend";
import { shading } from "../../plots/palette";
import { count, joined, plural } from "../../text/format";
import { isDeadEnd, layOut } from "./layout";
import { Preview } from "./Preview";
import { TreeCanvas } from "./TreeCanvas";

function Tree({ nodes }: { nodes: Nodes }) {
  const { name, summary, sign } = useProblem();
  const known = (id: number) => (id <= nodes.count ? id : 0);
  const winner = known(Number(summary.best?.id ?? 0));
  const selected = known(parseId(option("node")));
  const unfolded = option("unfolded") !== "";
  const [opened, setOpened] = useState(new Set<number>());
  const kept = isDeadEnd(nodes, selected) ? selected : 0;
  const layout = useMemo(
    () => layOut(nodes, winner, unfolded ? "all" : opened, kept),
    [nodes, winner, unfolded, opened, kept],
  );
  const shades = useMemo(
    () =>
      shading(
        nodes.score.filter((_, id) => hasPassed(nodes, id)),
        sign,
      ),
    [nodes, sign],
  );
  const hidden = nodes.count - layout.shown.length;
  const previewed = selected || winner || 1;
  const foldedHere = layout.folded[previewed]!;

  function toggleFold() {
    const next = new Set(opened);
    if (!next.delete(previewed)) next.add(previewed);
    setOpened(next);
  }

  return (
    <div class="split tree">
      <Card
        title="Tree"
        note={joined(
          plural(nodes.count, "candidate"),
          plural(layout.columns, "generation"),
          hidden > 0 && `${count(hidden)} folded`,
        )}
        tools={<Toggle label="Show failed branches" option="unfolded" on={unfolded} />}
        flush
      >
        <TreeCanvas
          nodes={nodes}
          layout={layout}
          shadeOf={shades.shadeOf}
          selected={selected}
          onSelect={(id) => setOptions({ node: id || "" })}
          onOpen={(id) => go(candidateUrl(name, id))}
        />
        <div class="legend padded">
          <ShadeKey {...shades} />
          {winner > 0 && (
            <Key
              mark="lineage"
              label={summary.best?.selectionId ? "The winner’s line" : "The leader’s line"}
            />
          )}
          <Key mark="ring bad" label="Failed or vetoed" />
          <Key mark="ring" label="No score" />
          {hidden > 0 && (
            <span>
              <b class="folded">+2</b>Folded
            </span>
          )}
        </div>
        <span class="unseen" aria-live="polite">
          {selected > 0 && describeNode(nodes, selected)}
        </span>
      </Card>
      <Preview id={previewed}>
        {!unfolded && (foldedHere > 0 || opened.has(previewed)) && (
          <button type="button" onClick={toggleFold}>
            {foldedHere > 0 ? `Unfold ${count(foldedHere)}` : "Fold"}
          </button>
        )}
      </Preview>
    </div>
  );
}

export function TreeView() {
  return (
    <Loaded query={useNodes(useProblem().name)}>
      {(nodes) =>
        nodes.count > 0 ? (
          <Tree nodes={nodes} />
        ) : (
          <Card title="Tree">
            <Empty title="No candidates yet">The tree grows here as they arrive.</Empty>
          </Card>
        )
      }
    </Loaded>
  );
}
