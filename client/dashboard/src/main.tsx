import { render } from "preact";
import { App } from "./App";
import { keepPolling } from "./data/live";
import { loadNodes } from "./data/nodes";
import { route } from "./data/route";

// The slowest answer is asked for first. The view that needs it reports any error.
const { problem, view } = route.value;
if (problem && (view === "" || view === "tree")) loadNodes(problem).catch(() => undefined);

void keepPolling();
render(<App />, document.getElementById("app")!);
