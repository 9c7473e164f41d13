import { Store, useStore } from "../data/store";

const SHOWN_MS = 6000;
const latest = new Store<{ text: string; failed: boolean } | undefined>(undefined);
let timer: number | undefined;

export function announce(text: string, failed = false) {
  latest.set({ text, failed });
  clearTimeout(timer);
  timer = setTimeout(() => latest.set(undefined), SHOWN_MS);
}

export function Toast() {
  const message = useStore(latest);
  return (
    <div role="status">
      {message && <div class={message.failed ? "toast failed" : "toast"}>{message.text}</div>}
    </div>
  );
}
