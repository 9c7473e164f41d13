import { Store } from "./store";

function remembered(key: string, usual: string): Store<string> {
  const store = new Store(usual);
  try {
    store.value = localStorage.getItem(key) ?? usual;
  } catch {
    // With storage blocked, a choice lasts as long as the page.
    return store;
  }
  store.subscribe((value) => {
    try {
      localStorage.setItem(key, value);
    } catch {
      // The same when it is full.
    }
  });
  return store;
}

/** The name that decisions are recorded under. */
export const owner = remembered("coppice.who", "");

const chosenTheme = remembered("coppice.theme", "");
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = () => (systemIsDark.matches ? "dark" : "light");

export const theme = new Store("");

function applyTheme() {
  const name = chosenTheme.value || systemTheme();
  document.documentElement.dataset.theme = name;
  theme.set(name);
}

/** Switching to the system's own theme follows the system again. */
export function switchTheme() {
  const other = theme.value === "dark" ? "light" : "dark";
  chosenTheme.set(other === systemTheme() ? "" : other);
}

chosenTheme.subscribe(applyTheme);
systemIsDark.addEventListener("change", applyTheme);
applyTheme();
