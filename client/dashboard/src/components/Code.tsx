import { useMemo } from "preact/hooks";
import { highlight, splitLines } from "../text/highlight";
import type { Token } from "../text/highlight";
import { count } from "../text/format";
import { useLimit } from "./useLimit";

export const LINES_AT_ONCE = 2000;

/** These would make code read in another order than it runs in. */
const REORDERING = /[\u202a-\u202e\u2066-\u2069]/g;
const spelledOut = (text: string) =>
  text.replace(REORDERING, (each) => `⟨U+${each.charCodeAt(0).toString(16).toUpperCase()}⟩`);

export function Tokens({ tokens }: { tokens: Token[] }) {
  return (
    <code>
      {tokens.map((token) =>
        token.class ? (
          <span class={token.class}>{spelledOut(token.text)}</span>
        ) : (
          spelledOut(token.text)
        ),
      )}
    </code>
  );
}

export function Code({ text, suffix = "" }: { text: string; suffix?: string }) {
  const [limit, moreButton] = useLimit(LINES_AT_ONCE);
  const lines = useMemo(() => splitLines(text), [text]);
  const rows = useMemo(
    () =>
      highlight(lines.slice(0, limit), suffix).map((tokens, index) => (
        <div class="line">
          <span class="gutter" data-number={index + 1} />
          <Tokens tokens={tokens} />
        </div>
      )),
    [lines, limit, suffix],
  );
  return (
    <>
      <div class="code">{rows}</div>
      {moreButton(lines.length > limit, `Show more of ${count(lines.length)} lines`)}
    </>
  );
}
