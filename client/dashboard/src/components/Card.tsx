import type { ComponentChildren } from "preact";

interface Props {
  title: string;
  /** A few words beside the title. */
  note?: ComponentChildren;
  tools?: ComponentChildren;
  /** The content reaches the edges, as a table or code does. */
  flush?: boolean;
  class?: string;
  children: ComponentChildren;
}

export function Card(props: Props) {
  return (
    <section class={`card ${props.class ?? ""}`} aria-label={props.title}>
      <header>
        <div class="label">
          <h2>{props.title}</h2>
          {props.note && <span class="muted">{props.note}</span>}
        </div>
        {props.tools && <div class="tools">{props.tools}</div>}
      </header>
      <div class={props.flush ? "flush" : "padded"}>{props.children}</div>
    </section>
  );
}
