import type { ComponentChildren } from "preact";
import { useErrorBoundary, useLayoutEffect, useRef } from "preact/hooks";
import { Empty } from "./components/Empty";
import { Toast } from "./components/Toast";
import { TopBar } from "./components/TopBar";
import { connection } from "./data/live";
import { route } from "./data/route";
import { useStore } from "./data/store";
import { capital, joined } from "./text/format";
import { NoSuchPage } from "./views/NoSuchPage";
import { ProblemPage } from "./views/ProblemPage";
import { Problems } from "./views/Problems";
import { SignIn } from "./views/SignIn";
import { Workers } from "./views/Workers";

/** Keeps a view that breaks from taking the navigation with it. */
function Guard({ page, children }: { page: string; children: ComponentChildren }) {
  const [error, reset] = useErrorBoundary(reportError) as [unknown, () => void];
  useLayoutEffect(() => reset(), [page]);
  if (!error) return <>{children}</>;
  return <Empty title="This view broke">{error instanceof Error && error.message}</Empty>;
}

/** Every view is drawn again when the address changes, so each may read it as it stands. */
export function App() {
  const { problem, view, item } = useStore(route);
  const state = useStore(connection);
  const main = useRef<HTMLElement>(null);
  const page = `${problem}/${view}/${item}`;

  useLayoutEffect(() => {
    document.title = joined(capital(`${view} ${item}`.trim()), problem, "Coppice");
    scrollTo(0, 0);
  }, [page]);

  return (
    <>
      <button type="button" class="skip" onClick={() => main.current!.focus()}>
        Skip to the content
      </button>
      <TopBar />
      <main ref={main} tabIndex={-1}>
        <Guard page={page}>
          {state === "connecting" ? (
            <div class="loading">Connecting…</div>
          ) : state === "refused" ? (
            <SignIn />
          ) : problem ? (
            <ProblemPage key={problem} name={problem} view={view} item={item} />
          ) : view === "" ? (
            <Problems />
          ) : view === "workers" ? (
            <Workers />
          ) : (
            <NoSuchPage />
          )}
        </Guard>
      </main>
      <Toast />
    </>
  );
}
