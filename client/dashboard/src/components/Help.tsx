import { version } from "../data/live";
import { Dialog } from "./Dialog";

const KEYS: [string[], string][] = [
  [["p"], "Problems"],
  [["w"], "Workers"],
  [["1", "8"], "The views of a problem, in order"],
  [["b"], "The best candidate"],
  [["[", "]"], "The previous and the next candidate"],
  [["←", "→"], "In the tree: parent and child"],
  [["↑", "↓"], "In the tree: the others of a generation"],
  [["Enter"], "In the tree: open the candidate"],
  [["+", "−", "0"], "In the tree: zoom in, out, and to fit"],
  [["t"], "Light or dark"],
  [["?"], "This list"],
];

export function Help({ onClose }: { onClose: () => void }) {
  return (
    <Dialog title="Keys" onClose={onClose}>
      <div class="stack">
        <dl class="facts">
          {KEYS.map(([keys, effect]) => (
            <div>
              <dt>
                {keys.map((key, index) => [
                  index > 0 && (key === "8" ? " to " : " "),
                  <kbd>{key}</kbd>,
                ])}
              </dt>
              <dd>{effect}</dd>
            </div>
          ))}
        </dl>
        <footer>
          <span class="muted">Coppice {version.value}</span>
          <button type="button" onClick={onClose}>
            Close
          </button>
        </footer>
      </div>
    </Dialog>
  );
}
