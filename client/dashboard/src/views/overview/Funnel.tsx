import type { FunnelStep, GetFunnelResponse } from "#proto/view_service";
import { Card } from "../../components/Card";
import { Empty } from "../../components/Empty";
import { count, percent } from "../../text/format";

const GATES: Record<string, string> = {
  answer: "Usable answer",
  duplicate: "Not a duplicate",
  approach: "Approach allowed",
  set_aside: "Not set aside",
  partial: "Complete",
  veto: "Not vetoed",
};

function losses({ failures, lost }: FunnelStep): string {
  const kinds = Object.entries(failures).sort(([, a], [, b]) => Number(b - a));
  const causes = kinds.map(
    ([kind, size]) => kind.replaceAll("_", " ") + (size < lost ? ` (${count(size)})` : ""),
  );
  return lost ? `${count(lost)} lost${causes.length > 0 ? ": " : ""}${causes.join(", ")}` : "";
}

export function Funnel({ funnel: { steps, passed } }: { funnel: GetFunnelResponse }) {
  const total = steps[0]?.entered ?? 0n;
  if (!total)
    return (
      <Card title="Funnel">
        <Empty title="No candidate has settled yet" />
      </Card>
    );
  const width = (size: bigint) => `${(100 * Number(size)) / Number(total)}%`;
  const row = (name: string, left: bigint, lost = 0n, remark = "", kind = "") => (
    <li class={kind}>
      <span class="name">{name}</span>
      <div class="flow" aria-hidden="true">
        {left > 0 && <i style={{ width: width(left) }} />}
        {lost > 0 && <i class="lost" style={{ width: width(lost) }} />}
      </div>
      <span class="number">{count(left)}</span>
      {remark && <span class="remark muted">{remark}</span>}
    </li>
  );
  return (
    <Card title="Funnel" note={`${percent(passed, total)} get through`}>
      <ol class="funnel">
        {row("Settled", total, 0n, "", "end")}
        {steps.map((step) =>
          row(
            step.isStage
              ? `Stage ${step.name.replace(/^stage-/, "")}`
              : (GATES[step.name] ?? step.name),
            step.entered - step.lost,
            step.lost,
            losses(step),
          ),
        )}
        {row("Passed", passed, 0n, "", "end last")}
      </ol>
    </Card>
  );
}
