import { CandidateLink } from "./CandidateLink";

/** Sets `words in backticks` as code. */
export function Quoted({ text }: { text: string }) {
  const parts = text.split(/`([^`\n]{1,200})`/);
  return <>{parts.map((part, index) => (index % 2 ? <code class="quoted">{part}</code> : part))}</>;
}

/** The daemon's own sentences, in which `#12` is a candidate. */
export function Linked({ text }: { text: string }) {
  const parts = text.split(/(?<![\w&`])#(\d{1,15})\b/);
  return (
    <>
      {parts.map((part, index) =>
        index % 2 ? <CandidateLink id={Number(part)} /> : <Quoted text={part} />,
      )}
    </>
  );
}
