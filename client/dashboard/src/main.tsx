import { render } from "preact";
import { App } from "./App";
import { keepPolling } from "./data/live";

void keepPolling();
render(<App />, document.getElementById("app")!);
