import { useProblem } from "../data/problem";
import { candidateUrl } from "../data/route";

export function CandidateLink({ id, problem }: { id: number | bigint; problem?: string }) {
  const { name } = useProblem();
  return (
    <a class="id" href={candidateUrl(problem || name, id)}>
      {problem && problem !== name && `${problem} `}#{String(id)}
    </a>
  );
}

export function CandidateLinks({ ids }: { ids: bigint[] }) {
  return <>{ids.map((id, index) => [index > 0 && ", ", <CandidateLink id={id} />])}</>;
}
