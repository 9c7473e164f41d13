import type { GetDaemonResponse } from "#proto/view_service";
import { caller, readOnly } from "./access";
import { call, isRefusal } from "./api";
import { route } from "./route";
import { Store } from "./store";

const POLL_MS = 1000;
/** Each move costs the daemon several reads, and a busy search moves at every poll. */
const BUSY_POLL_MS = 2000;
const PATIENCE_MS = 10_000;
/** A restart can fall between two polls, so the daemon is asked who it is now and then. */
const IDENTIFY_MS = 5000;

type Connection = "connecting" | "live" | "lost" | "refused";

export const connection = new Store<Connection>("connecting");
export const storageError = new Store("");
/** The problem on screen had ended, or waited for a person, so its `run` was due to exit. */
export const atRest = new Store(false);
export const version = new Store("");

/** Counts what can make an answer stale. Set after each poll that succeeds. */
export const pulse = new Store({
  /** The cursor has moved. */
  moves: 0,
  /** The owner has acted, or the daemon has restarted: everything is read again at once. */
  upheavals: 0,
  /** It may be another database, or another problem under the same name. */
  restarts: 0,
});

let startTime = "";
let identifiedAt = -Infinity;
let position = "";
let movesInARow = 0;

/** Says whether it has restarted since it last answered. */
function recognise(daemon: GetDaemonResponse): boolean {
  identifiedAt = performance.now();
  caller.set(daemon.token);
  readOnly.set(daemon.readOnly);
  storageError.set(daemon.storageError);
  version.set(daemon.version);
  const before = startTime;
  startTime = `${daemon.startTime?.seconds}.${daemon.startTime?.nanos}`;
  return before !== "" && before !== startTime;
}

/** Undefined where the token reaches no cursor: the views then go by their timers. */
async function cursorOf(problem: string): Promise<bigint | undefined> {
  if (!problem && caller.value?.namespaces.length) return undefined;
  try {
    return (await call("getCursor", { problem }, PATIENCE_MS)).cursor;
  } catch (error) {
    // The address may name a problem that does not exist yet, or no longer.
    if (problem && isRefusal(error, "PROBLEM_NOT_FOUND", "INVALID_REQUEST")) return cursorOf("");
    if (isRefusal(error, "FORBIDDEN")) return undefined;
    throw error;
  }
}

async function poll() {
  const { problem } = route.value;
  const due = connection.value !== "live" || performance.now() - identifiedAt >= IDENTIFY_MS;
  const [cursor, daemon] = await Promise.all([
    cursorOf(problem),
    due ? call("getDaemon", {}, PATIENCE_MS) : undefined,
  ]);
  const restarted = Number(daemon !== undefined && recognise(daemon));
  const moved = Number(position !== `${problem}/${cursor}`);
  position = `${problem}/${cursor}`;
  movesInARow = moved && movesInARow + 1;
  const { moves, upheavals, restarts } = pulse.value;
  pulse.set({
    moves: moves + moved,
    upheavals: upheavals + restarted,
    restarts: restarts + restarted,
  });
}

export function refreshEverything() {
  pulse.set({ ...pulse.value, upheavals: pulse.value.upheavals + 1 });
}

export function forgetEverything() {
  const { moves, upheavals, restarts } = pulse.value;
  pulse.set({ moves, upheavals: upheavals + 1, restarts: restarts + 1 });
}

function stateAfter(error: unknown): Connection {
  if (isRefusal(error, "BAD_TOKEN", "FORBIDDEN")) return "refused";
  // The daemon is there.
  return isRefusal(error, "RATE_LIMITED") ? connection.value : "lost";
}

/** Ends when the token is refused, since each further call would bring up the browser's prompt. */
export async function keepPolling() {
  let wake = () => {};
  document.addEventListener("visibilitychange", () => wake());
  while (connection.value !== "refused") {
    if (!document.hidden || connection.value === "connecting") {
      connection.set(await poll().then(() => "live" as const, stateAfter));
    }
    await new Promise<void>((resolve) => {
      wake = resolve;
      setTimeout(resolve, movesInARow >= 3 ? BUSY_POLL_MS : POLL_MS);
    });
  }
}
