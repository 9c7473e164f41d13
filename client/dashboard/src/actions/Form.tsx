import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";
import { useLock } from "../data/access";
import { Refusal, newRequestId } from "../data/api";
import { refreshEverything } from "../data/live";
import { owner } from "../data/preferences";
import { announce } from "../components/Toast";
import { capital } from "../text/format";

/** Gives a field's text, or "" where there is none. */
export type Fields = (name: string) => string;
/** Carries out a change, and says in a few words what was done. */
export type Submit = (field: Fields, requestId: string) => Promise<string>;

interface Props {
  verb: string;
  danger?: boolean;
  submit: Submit;
  onDone?: () => void;
  onCancel?: () => void;
  children?: ComponentChildren;
}

export function Form({ verb, danger, submit, onDone, onCancel, children }: Props) {
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState("");
  const lock = useLock();
  // An attempt that got no answer may have been carried out, so the same again has the same id.
  const attempt = useRef({ values: "", requestId: "" });

  async function send(form: HTMLFormElement) {
    const data = new FormData(form);
    const field: Fields = (name) => (data.get(name) as string | null) ?? "";
    const values = JSON.stringify([...data]);
    if (attempt.current.values !== values) attempt.current = { values, requestId: newRequestId() };
    setBusy(true);
    try {
      const done = await submit(field, attempt.current.requestId);
      if (field("who")) owner.set(field("who").trim());
      announce(done);
      onDone?.();
      refreshEverything();
    } catch (failure) {
      const { message } = failure as Error;
      setError(failure instanceof Refusal ? capital(message) : message);
    }
    setBusy(false);
  }

  return (
    <form
      class="stack"
      onSubmit={(event) => {
        event.preventDefault();
        if (!busy) void send(event.currentTarget);
      }}
    >
      {children}
      {error && (
        <p class="notice bad" role="alert">
          {error}
        </p>
      )}
      <footer>
        {lock && <span class="muted">{lock}</span>}
        {onCancel && (
          <button type="button" onClick={onCancel}>
            Cancel
          </button>
        )}
        <button class={danger ? "primary danger" : "primary"} disabled={!!lock} aria-busy={busy}>
          {verb}
        </button>
      </footer>
    </form>
  );
}
