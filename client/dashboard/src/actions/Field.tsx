import type { InputHTMLAttributes } from "preact";
import { useState } from "preact/hooks";
import { caller } from "../data/access";
import { owner } from "../data/preferences";

interface Props {
  label: string;
  name: string;
  required?: boolean;
  /** What it holds at first. A live update never overwrites what was typed. */
  initial?: string;
  hint?: string;
}

function Label({ label, required, hint }: Props) {
  const remark = hint ?? (required ? "" : "optional");
  return (
    <span>
      {label} {remark && <span class="muted">{remark}</span>}
    </span>
  );
}

export function Field(
  props: Props & {
    input?: Pick<InputHTMLAttributes, "min" | "step" | "maxLength" | "pattern"> & {
      type?: "number";
    };
  },
) {
  const [initial] = useState(props.initial);
  return (
    <label class="field">
      <Label {...props} />
      <input
        name={props.name}
        required={props.required}
        defaultValue={initial}
        autocomplete="off"
        {...props.input}
      />
    </label>
  );
}

export function TextField(props: Props & { rows?: number; code?: boolean }) {
  const [initial] = useState(props.initial);
  return (
    <label class="field">
      <Label {...props} />
      <textarea
        name={props.name}
        required={props.required}
        defaultValue={initial}
        rows={props.rows ?? 2}
        class={props.code ? "mono" : undefined}
        spellcheck={!props.code}
      />
    </label>
  );
}

export function CheckField({ label, name }: { label: string; name: string }) {
  return (
    <label class="inline">
      <input type="checkbox" name={name} />
      {label}
    </label>
  );
}

export const ANY_NUMBER = { type: "number", step: "any" } as const;

export function WhoField() {
  const input = { maxLength: 200, pattern: ".*\\S.*" };
  return (
    <Field
      label="Your name"
      name="who"
      required
      initial={owner.value || caller.value?.name}
      hint="for the record"
      input={input}
    />
  );
}
