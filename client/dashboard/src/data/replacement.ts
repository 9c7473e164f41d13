import type { Summary } from "#proto/summary";
import { forgetEverything } from "./live";

/** By name. Null for a problem that was looked for, and was not there. */
const seen = new Map<string, { created: string; candidates: bigint } | null>();

/**
 * A name can pass to another problem, or by an import to an earlier state of the same one. Nothing
 * that was read under that name then holds.
 */
export function noticeReplacement(name: string, summary: Summary | undefined) {
  const before = seen.get(name);
  const now = summary && {
    created: `${summary.createTime?.seconds}.${summary.createTime?.nanos}`,
    candidates: (summary.counts?.generated ?? 0n) + (summary.counts?.submitted ?? 0n),
  };
  seen.set(name, now ?? null);
  if (!now || before === undefined) return;
  if (before?.created !== now.created || now.candidates < before.candidates) forgetEverything();
}
