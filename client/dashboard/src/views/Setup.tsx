import { toJsonString } from "@bufbuild/protobuf";
import { useMemo } from "preact/hooks";
import { ProblemSchema } from "#proto/problem";
import { Card } from "../components/Card";
import { Code } from "../components/Code";
import { Quoted } from "../components/Sentence";
import { useProblem } from "../data/problem";
import { plural } from "../text/format";

export function Setup() {
  const { settings } = useProblem();
  const json = useMemo(
    () =>
      toJsonString(
        ProblemSchema,
        { ...settings, statement: "", files: [] },
        { prettySpaces: 2, useProtoFieldName: true },
      ),
    [settings],
  );
  return (
    <div class="stack">
      <Card title="Statement">
        <p class="prose">
          <Quoted text={settings.statement} />
        </p>
      </Card>
      <Card
        title="Settings"
        note={`with their defaults, and without the ${plural(settings.files.length, "file")}`}
        flush
      >
        <Code text={json} suffix=".json" />
      </Card>
    </div>
  );
}
