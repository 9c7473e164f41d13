import { shareUsed } from "../data/budget";
import type { Allowance } from "../data/budget";

export function Bar({ share, tone = "good" }: { share: number; tone?: string }) {
  return (
    <div class={`bar ${tone}`} aria-hidden="true">
      <div style={{ width: `${100 * Math.min(1, share)}%` }} />
    </div>
  );
}

export function Meter({ allowance }: { allowance: Allowance }) {
  const { label, used, limit, format } = allowance;
  const share = shareUsed(allowance);
  return (
    <div class="meter">
      <span class="muted">{label}</span>
      <span>
        {format(used)}
        {limit !== undefined && <span class="muted"> of {format(limit)}</span>}
      </span>
      {limit !== undefined && (
        <Bar share={share} tone={share >= 1 ? "plain" : share >= 0.9 ? "warn" : "good"} />
      )}
    </div>
  );
}
