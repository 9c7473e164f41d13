import { useState } from "preact/hooks";

/** A limit that grows by `step`, and the button that raises it, for when `more` is left. */
export function useLimit(step: number) {
  const [limit, setLimit] = useState(step);
  const moreButton = (more: boolean, label = "Show more") =>
    more && (
      <button type="button" class="more" onClick={() => setLimit(limit + step)}>
        {label}
      </button>
    );
  return [limit, moreButton] as const;
}
