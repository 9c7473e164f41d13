import { diffWordsWithSpace, structuredPatch } from "diff";
import { splitLines } from "./highlight";
import type { Token } from "./highlight";

const PATIENCE_MS = 500;
const LONGEST_MARKED_LINE = 2000;

export interface DiffRow {
  kind: "same" | "added" | "removed" | "hunk" | "file";
  before?: number;
  after?: number;
  tokens: Token[];
}

const textOf = (row: DiffRow) => row.tokens[0]!.text;

/** Where lines replace as many others, marks the words that differ. */
function markWords(rows: DiffRow[]) {
  const deadline = performance.now() + PATIENCE_MS / 2;
  for (let start = 0; start < rows.length; start++) {
    let middle = start;
    while (rows[middle]?.kind === "removed") middle++;
    if (middle === start) continue;
    let end = middle;
    while (rows[end]?.kind === "added") end++;
    for (let i = 0; end - middle === middle - start && i < end - middle; i++) {
      if (performance.now() > deadline) return;
      const [old, fresh] = [rows[start + i]!, rows[middle + i]!];
      if (textOf(old).length + textOf(fresh).length > LONGEST_MARKED_LINE) continue;
      const parts = diffWordsWithSpace(textOf(old), textOf(fresh), { maxEditLength: 24 });
      if (!parts) continue;
      const side = (other: "added" | "removed") =>
        parts
          .filter((part) => !part[other])
          .map((part) => ({
            text: part.value,
            class: part.added || part.removed ? "changed" : undefined,
          }));
      [old.tokens, fresh.tokens] = [side("added"), side("removed")];
    }
    start = end - 1;
  }
}

/** Reads the lines of a unified diff. Those outside a hunk are shown as they are. */
function rowsOf(lines: string[]): DiffRow[] {
  let [before, after, beforeLeft, afterLeft] = [0, 0, 0, 0];
  const rows = lines.map((line): DiffRow => {
    const hunk = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/.exec(line);
    if (hunk) {
      [before, beforeLeft] = [Number(hunk[1]), Number(hunk[2] ?? 1)];
      [after, afterLeft] = [Number(hunk[3]), Number(hunk[4] ?? 1)];
    }
    if (hunk || line.startsWith("\\")) return { kind: "hunk", tokens: [{ text: line }] };
    if (beforeLeft <= 0 && afterLeft <= 0) return { kind: "file", tokens: [{ text: line }] };
    const kind = line[0] === "+" ? "added" : line[0] === "-" ? "removed" : "same";
    const row: DiffRow = { kind, tokens: [{ text: line.slice(1) }] };
    if (kind !== "added") [row.before, beforeLeft] = [before++, beforeLeft - 1];
    if (kind !== "removed") [row.after, afterLeft] = [after++, afterLeft - 1];
    return row;
  });
  markWords(rows);
  return rows;
}

export const readPatch = (patch: string) => rowsOf(splitLines(patch));

/** Undefined when they differ too much to be compared in time. */
export function difference(before: string, after: string): DiffRow[] | undefined {
  const patch = structuredPatch("", "", before, after, "", "", {
    context: 4,
    timeout: PATIENCE_MS,
  });
  return (
    patch &&
    rowsOf(
      patch.hunks.flatMap((hunk) =>
        [`@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`].concat(
          hunk.lines,
        ),
      ),
    )
  );
}
