import { render } from "preact";

render(<h1>Coppice</h1>, document.getElementById("app")!);
