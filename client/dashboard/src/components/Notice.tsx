import type { ComponentChildren } from "preact";
import type { Tone } from "./Badge";

interface Props {
  tone: Tone;
  title: string;
  action?: ComponentChildren;
  children?: ComponentChildren;
}

export function Notice({ tone, title, action, children }: Props) {
  return (
    <div class={`notice ${tone}`}>
      <p>
        <strong>{title}</strong> {children}
      </p>
      {action && <div class="tools">{action}</div>}
    </div>
  );
}
