import { useState } from "preact/hooks";
import { useLock } from "../data/access";
import { atRest, connection, storageError } from "../data/live";
import { switchTheme } from "../data/preferences";
import { go, route } from "../data/route";
import { useStore } from "../data/store";
import { Caller } from "./Caller";
import { Help } from "./Help";
import { useKeys } from "./useKeys";

const STATES = { connecting: "", live: "Live", lost: "Offline", refused: "Signed out" };

export function TopBar() {
  const { problem, view } = useStore(route);
  const state = useStore(connection);
  const lock = useLock();
  const rested = useStore(atRest);
  const cannotWrite = useStore(storageError);
  const [helping, setHelping] = useState(false);
  const atWorkers = !problem && view === "workers";
  useKeys({
    p: () => go("#/"),
    w: () => go("#/workers"),
    t: switchTheme,
    "?": () => setHelping(true),
  });

  return (
    <>
      <header class="top-bar">
        <a class="brand" href="#/" aria-label="Coppice">
          <img src="icon.svg" alt="" width="22" height="22" />
          <span>Coppice</span>
        </a>
        <nav aria-label="Daemon">
          <a href="#/" aria-current={atWorkers ? undefined : "page"}>
            Problems
          </a>
          <a href="#/workers" aria-current={atWorkers ? "page" : undefined}>
            Workers
          </a>
        </nav>
        {state !== "refused" && <Caller />}
        <span class={`connection ${state}`} title={lock}>
          {state === "live" && lock ? "Read-only" : STATES[state]}
        </span>
        <button
          type="button"
          class="icon"
          aria-label="Light or dark"
          title="Light or dark"
          onClick={switchTheme}
        >
          <svg viewBox="0 0 16 16" width="16" height="16" aria-hidden="true">
            <circle cx="8" cy="8" r="6.25" fill="none" stroke="currentColor" stroke-width="1.5" />
            <path d="M8 2a6 6 0 0 1 0 12z" fill="currentColor" />
          </svg>
        </button>
        <button
          type="button"
          class="icon minor"
          aria-label="Keys"
          title="Keys"
          onClick={() => setHelping(true)}
        >
          ?
        </button>
      </header>
      {state === "lost" && rested ? (
        <div class="banner calm" role="status">
          <strong>The search has stopped, and its daemon has gone.</strong> To go on looking, use{" "}
          <code>coppice view</code> on its folder.
        </div>
      ) : state === "lost" ? (
        <div class="banner" role="alert">
          <strong>The daemon does not answer.</strong> What you see may be out of date. This page
          keeps trying. After a run has ended, <code>coppice view</code> shows it.
        </div>
      ) : (
        cannotWrite && (
          <div class="banner" role="alert">
            <strong>The daemon cannot write.</strong> {cannotWrite}
          </div>
        )
      )}
      {helping && <Help onClose={() => setHelping(false)} />}
    </>
  );
}
