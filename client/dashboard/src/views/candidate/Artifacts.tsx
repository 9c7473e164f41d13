import { base64Encode } from "@bufbuild/protobuf/wire";
import { useMemo } from "preact/hooks";
import type { Artifact } from "#proto/verdict";
import { Download } from "../../components/Download";
import { Empty } from "../../components/Empty";
import { Loaded } from "../../components/Loaded";
import { Verbatim } from "../../components/Verbatim";
import { call } from "../../data/api";
import { useProblem } from "../../data/problem";
import { ONCE, useQuery } from "../../data/query";
import { bytes } from "../../text/format";

/** In an <img>, even an SVG can neither run a script nor load anything. */
const IMAGE_TYPES = new Map([
  ["png", "image/png"],
  ["jpg", "image/jpeg"],
  ["jpeg", "image/jpeg"],
  ["gif", "image/gif"],
  ["webp", "image/webp"],
  ["svg", "image/svg+xml"],
]);

function preview({ name, content }: Artifact) {
  const type = IMAGE_TYPES.get(name.replace(/^.*\./s, "").toLowerCase());
  if (type)
    return <img class="artifact" alt={name} src={`data:${type};base64,${base64Encode(content)}`} />;
  if (content.includes(0)) return <p class="muted">A binary file.</p>;
  return <Verbatim text={new TextDecoder().decode(content)} />;
}

function File({ artifact }: { artifact: Artifact }) {
  return (
    <article class="stack part">
      <div class="row">
        <strong>{artifact.name}</strong>
        <span class="muted">{bytes(artifact.content.length)}</span>
        <div class="tools">
          <Download name={artifact.name} content={artifact.content} />
        </div>
      </div>
      {useMemo(() => preview(artifact), [artifact])}
    </article>
  );
}

/** They are fetched again when `version` changes. */
export function Artifacts({ id, version }: { id: bigint; version: number }) {
  const { name } = useProblem();
  const query = useQuery(
    `${id}`,
    () => call("getCandidate", { problem: name, id, includeArtifacts: true }),
    ONCE,
    version,
  );
  return (
    <Loaded query={query}>
      {({ artifacts }) =>
        artifacts.length === 0 ? (
          <Empty title="No artifacts">Files that a stage leaves for you appear here.</Empty>
        ) : (
          artifacts.map((each) => <File key={each.name} artifact={each} />)
        )
      }
    </Loaded>
  );
}
