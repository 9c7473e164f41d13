import { useLayoutEffect, useRef } from "preact/hooks";

/** Keys of the whole page, except while a field or a dialog has the focus. */
export function useKeys(handlers: Record<string, () => void>) {
  const latest = useRef(handlers);
  latest.current = handlers;
  useLayoutEffect(() => {
    const onKey = (event: KeyboardEvent) => {
      const typing = (event.target as Element).closest(
        "input:not([type=checkbox]), textarea, select, dialog[open]",
      );
      const handler = latest.current[event.key];
      if (!handler || typing || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      handler();
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
}
