import { useMemo } from "preact/hooks";
import type { DiffRow } from "../text/difference";
import { count } from "../text/format";
import { LINES_AT_ONCE, Tokens } from "./Code";
import { useLimit } from "./useLimit";

export function Diff({ rows }: { rows: DiffRow[] }) {
  const [limit, moreButton] = useLimit(LINES_AT_ONCE);
  const lines = useMemo(
    () =>
      rows.slice(0, limit).map((row) => (
        <div class={`line ${row.kind}`}>
          <span class="gutter" data-number={row.before} />
          <span class="gutter" data-number={row.after} />
          <span class="sign" />
          <Tokens tokens={row.tokens} />
        </div>
      )),
    [rows, limit],
  );
  return (
    <>
      <div class="code diff">{lines}</div>
      {moreButton(rows.length > limit, `Show more of ${count(rows.length)} lines`)}
    </>
  );
}
