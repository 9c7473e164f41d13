import { count } from "../text/format";
import { useLimit } from "./useLimit";

const CHARACTERS_AT_ONCE = 100_000;

/** Text exactly as it was written, under an optional label. Nothing for an empty one. */
export function Verbatim({ label, text }: { label?: string; text: string | undefined }) {
  const [limit, moreButton] = useLimit(CHARACTERS_AT_ONCE);
  if (!text) return null;
  return (
    <div class="verbatim">
      {label && <h3>{label}</h3>}
      <pre>{text.slice(0, limit)}</pre>
      {moreButton(text.length > limit, `Show more of ${count(text.length)} characters`)}
    </div>
  );
}
