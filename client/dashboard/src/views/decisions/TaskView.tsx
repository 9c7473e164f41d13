import type { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";
import type { OpenTask } from "#proto/task";
import { TaskKind } from "#proto/task_kind";
import { Action } from "../../actions/Action";
import { ANY_NUMBER, CheckField, Field, TextField, WhoField } from "../../actions/Field";
import { Form } from "../../actions/Form";
import type { Fields, Submit } from "../../actions/Form";
import { Badge } from "../../components/Badge";
import { Card } from "../../components/Card";
import { Content } from "../../components/Content";
import { Empty } from "../../components/Empty";
import { Loaded } from "../../components/Loaded";
import { useLimit } from "../../components/useLimit";
import { Quoted } from "../../components/Sentence";
import { Verbatim } from "../../components/Verbatim";
import { call } from "../../data/api";
import { useCandidate, useProblem } from "../../data/problem";
import { candidateUrl, go, problemUrl } from "../../data/route";
import { date } from "../../text/format";
import { measureOf, resultOf } from "./answers";
import { titleOf, useManualTasks } from "./Tasks";

/** It shows no score, so that a judgement goes by the candidate alone. */
function Exhibit({
  id,
  role,
  children,
}: {
  id: bigint;
  role: string;
  children?: ComponentChildren;
}) {
  const { name } = useProblem();
  const query = useCandidate(id);
  return (
    <Card
      title={`${role} #${id}`}
      class="exhibit"
      tools={children ?? <a href={candidateUrl(name, id)}>Open</a>}
      flush
    >
      <Loaded query={query}>
        {(candidate) => (
          <>
            <Content text={candidate!.content} />
            {candidate!.feedback && (
              <div class="part">
                <Verbatim label="Feedback so far" text={candidate!.feedback} />
              </div>
            )}
          </>
        )}
      </Loaded>
    </Card>
  );
}

function AnswerFields({ task }: { task: OpenTask }) {
  const { settings } = useProblem();
  const parent = useCandidate(task.kind === TaskKind.GENERATE ? (task.candidateIds[0] ?? 0) : 0);
  if (task.kind === TaskKind.COMPARE) return <TextField label="Why" name="feedback" />;
  if (task.kind === TaskKind.GENERATE) {
    return (
      <>
        <Loaded query={parent}>
          {(start) => (
            <TextField
              label="The whole candidate"
              name="answer"
              required
              code
              rows={14}
              initial={start?.content}
            />
          )}
        </Loaded>
        <Field label="Approach" name="approach" />
      </>
    );
  }
  const { metric, required } = measureOf(settings, task);
  return (
    <>
      {metric && (
        <Field
          label={metric}
          name="value"
          hint={required ? "a number" : undefined}
          input={ANY_NUMBER}
        />
      )}
      <CheckField label="It is not valid" name="invalid" />
      <TextField label="Feedback" name="feedback" rows={3} hint="optional; generators read it" />
      <TextField
        label="Further metrics"
        name="metrics"
        hint="optional; NAME = NUMBER on each line"
      />
    </>
  );
}

function Task({ task }: { task: OpenTask }) {
  const { name: problem, settings } = useProblem();
  const [limit, moreButton] = useLimit(12);
  const comparing = task.kind === TaskKind.COMPARE;
  const take = async (field: Fields) =>
    (await call("takeTask", { problem, id: task.id, who: field("who").trim() })).lease!.token;
  // A report whose answer was lost is sent again on the same lease, since the task may be gone.
  const attempt = useRef({ requestId: "", leaseToken: "" });
  const answer: Submit = async (field, requestId) => {
    const result = resultOf(settings, task, field);
    if (attempt.current.requestId !== requestId)
      attempt.current = { requestId, leaseToken: await take(field) };
    await call("reportResult", { leaseToken: attempt.current.leaseToken, result });
    return `Answered task ${task.id}`;
  };
  const holdOrRelease: Submit = async (field) => {
    const leaseToken = await take(field);
    if (task.holder) await call("releaseTask", { leaseToken });
    return task.holder ? `Gave task ${task.id} back` : `Task ${task.id} is yours`;
  };
  const exhibits = task.candidateIds.slice(0, limit).map((id) => (
    <Exhibit
      key={String(id)}
      id={id}
      role={task.kind === TaskKind.GENERATE ? "Parent" : "Candidate"}
    >
      {comparing ? (
        <label class="inline">
          <input type="radio" name="choice" value={String(id)} />
          Choose #{String(id)}
        </label>
      ) : undefined}
    </Exhibit>
  ));
  const fields = (
    <Card title="Your answer">
      <div class="stack">
        <AnswerFields task={task} />
        <WhoField />
      </div>
    </Card>
  );
  return (
    <div class="stack">
      <div class="row subject">
        <h2>{titleOf(task)}</h2>
        {task.holder && (
          <Badge tone="info">
            Taken by {task.holder} until {date(task.deadline)}
          </Badge>
        )}
        <div class="tools">
          <Action
            label={task.holder ? "Give back" : "Take for later"}
            title={task.holder ? `Give task ${task.id} back` : `Take task ${task.id}`}
            effect={
              task.holder
                ? "It is free for another. Only its taker can give it back."
                : "No one else can take it until its term ends."
            }
            submit={holdOrRelease}
          >
            <WhoField />
          </Action>
        </div>
      </div>
      <Card title="Instructions">
        <p class="prose">
          <Quoted text={task.manual?.instructions || settings.statement} />
        </p>
        {task.manual?.instructions && (
          <details>
            <summary>The problem’s statement</summary>
            <p class="prose">{settings.statement}</p>
          </details>
        )}
      </Card>
      <Form
        verb="Submit answer"
        submit={answer}
        onDone={() => go(problemUrl(problem, "decisions"))}
      >
        <div class={exhibits.length > 0 ? "halves" : undefined}>
          {comparing ? (
            exhibits
          ) : (
            <>
              {exhibits.length > 0 && <div class="stack">{exhibits}</div>}
              {fields}
            </>
          )}
        </div>
        {moreButton(task.candidateIds.length > limit)}
        {comparing && fields}
      </Form>
    </div>
  );
}

export function TaskView({ id }: { id: number }) {
  const { name } = useProblem();
  return (
    <Loaded query={useManualTasks()}>
      {(tasks) => {
        const task = tasks.find((each) => Number(each.id) === id);
        if (task) return <Task task={task} />;
        return (
          <Empty title="This task is not open">
            It may have been answered. <a href={problemUrl(name, "decisions")}>See what waits</a>
          </Empty>
        );
      }}
    </Loaded>
  );
}
