import type { MessageInitShape } from "@bufbuild/protobuf";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Decision, DecisionSchema } from "#proto/decision";
import { Dialog } from "../components/Dialog";
import { announce } from "../components/Toast";
import { useLock } from "../data/access";
import { call, newRequestId } from "../data/api";
import { refreshEverything } from "../data/live";
import { useProblem } from "../data/problem";
import { capital } from "../text/format";
import { TextField, WhoField } from "./Field";
import { Form } from "./Form";
import type { Fields, Submit } from "./Form";

interface ButtonProps {
  label: string;
  class?: string;
}

function OwnerButton(props: ButtonProps & { onClick: () => void }) {
  const lock = useLock();
  return (
    <button
      type="button"
      class={props.class}
      disabled={!!lock}
      title={lock}
      onClick={props.onClick}
    >
      {props.label}
    </button>
  );
}

/** For a change that is easy to undo, and so asks nothing. */
export function QuickAction(props: ButtonProps & { run: (requestId: string) => Promise<string> }) {
  const run = () =>
    void props
      .run(newRequestId())
      .then(announce, (error: Error) => announce(capital(error.message), true))
      .then(refreshEverything);
  return <OwnerButton {...props} onClick={run} />;
}

interface ActionProps extends ButtonProps {
  title: string;
  /** What will come of it. */
  effect: ComponentChildren;
  /** On the button that confirms. Default: the label. */
  verb?: string;
  danger?: boolean;
  children?: ComponentChildren;
}

/** A button that opens a form. */
export function Action(props: ActionProps & { submit: Submit }) {
  const [open, setOpen] = useState(false);
  const close = () => setOpen(false);
  return (
    <>
      <OwnerButton {...props} onClick={() => setOpen(true)} />
      {open && (
        <Dialog title={props.title} onClose={close}>
          <Form
            verb={props.verb ?? props.label}
            danger={props.danger}
            submit={props.submit}
            onDone={close}
            onCancel={close}
          >
            <p class="muted">{props.effect}</p>
            {props.children}
          </Form>
        </Dialog>
      )}
    </>
  );
}

interface DecisionProps extends ActionProps {
  decision: (field: Fields) => Exclude<MessageInitShape<typeof DecisionSchema>, Decision>;
  done: (recorded: Decision) => string;
}

/** An action that is recorded with who took it, and why. */
export function DecisionAction({ decision, done, children, ...action }: DecisionProps) {
  const { name } = useProblem();
  const submit: Submit = async (field, requestId) => {
    const signed = { ...decision(field), who: field("who").trim(), why: field("why") };
    return done((await call("decide", { requestId, problem: name, decision: signed })).decision!);
  };
  return (
    <Action {...action} submit={submit}>
      {children}
      <TextField label="Why" name="why" />
      <WhoField />
    </Action>
  );
}
