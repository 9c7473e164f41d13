import { AccessRole } from "#proto/token";
import type { Token } from "#proto/token";
import { apiAddress } from "./api";
import { Store, useStore } from "./store";

/** The token that the browser signed in with. Unset where the daemon needs none. */
export const caller = new Store<Token | undefined>(undefined);
export const readOnly = new Store(false);

export const isReader = () => caller.value?.role === AccessRole.READER;

/**
 * A browser has no way to drop a password but to take a wrong one in its place, and asks for
 * another when the reloaded page is refused.
 */
export function signInAnew() {
  const request = new XMLHttpRequest();
  request.open("GET", apiAddress("GetDaemon"), true, "nobody", "nothing");
  request.onloadend = () => location.reload();
  request.send();
}

/** Why nothing can be changed, or undefined if it can. */
export function useLock(): string | undefined {
  useStore(caller);
  if (!useStore(readOnly)) return undefined;
  return isReader()
    ? "Read-only. To act, sign in with an owner's token."
    : "Read-only. To act, start it as: coppice view --write";
}
