import { digitsFor, score } from "../text/format";
import { SHADES } from "./palette";

export function Key({ mark, label }: { mark: string; label: string }) {
  return (
    <span>
      <i class={`mark ${mark}`} />
      {label}
    </span>
  );
}

export function ShadeKey({ worst, best }: { worst?: number; best?: number }) {
  if (best === undefined) return null;
  if (best === worst)
    return <Key mark={`shade-${SHADES - 1}`} label={`Scored ${score(best, 4)}`} />;
  const digits = score(worst, 4) === score(best, 4) ? digitsFor([worst, best]) : 4;
  return (
    <span title="Shades go by rank">
      Worst {score(worst, digits)}
      <span class="ramp">
        {Array.from({ length: SHADES }, (_, shade) => (
          <i class={`shade-${shade}`} />
        ))}
      </span>
      best {score(best, digits)}
    </span>
  );
}
