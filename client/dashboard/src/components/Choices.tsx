import { setOptions } from "../data/route";

interface Props {
  label: string;
  /** The option of the address that keeps the choice. */
  option: string;
  chosen: string;
  choices: { key: string; label: string }[];
}

export function Choices({ label, option, chosen, choices }: Props) {
  return (
    <div class="choices" role="group" aria-label={label}>
      {choices.map(({ key, label }) => (
        <button
          key={key}
          type="button"
          aria-pressed={key === chosen}
          onClick={() => setOptions({ [option]: key })}
        >
          {label}
        </button>
      ))}
    </div>
  );
}

export function Picker({ label, option, chosen, choices }: Props) {
  return (
    <label class="inline">
      {label}
      <select
        value={chosen}
        onChange={(event) => setOptions({ [option]: event.currentTarget.value })}
      >
        {choices.map(({ key, label }) => (
          <option key={key} value={key}>
            {label}
          </option>
        ))}
      </select>
    </label>
  );
}

/** A switch that is on while the address has that option. */
export function Toggle({ label, option, on }: { label: string; option: string; on: boolean }) {
  return (
    <label class="inline">
      <input type="checkbox" checked={on} onChange={() => setOptions({ [option]: on ? "" : 1 })} />
      {label}
    </label>
  );
}
