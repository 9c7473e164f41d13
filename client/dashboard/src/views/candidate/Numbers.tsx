import { useLimit } from "../../components/useLimit";
import { score } from "../../text/format";

/** Metrics or cases, by name. */
export function Numbers({ values, except }: { values: Record<string, number>; except?: string }) {
  const [limit, moreButton] = useLimit(30);
  const names = Object.keys(values)
    .filter((name) => name !== except)
    .sort();
  if (names.length === 0) return null;
  return (
    <div>
      <dl class="numbers">
        {names.slice(0, limit).map((name) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{score(values[name], 9)}</dd>
          </div>
        ))}
      </dl>
      {moreButton(names.length > limit)}
    </div>
  );
}
