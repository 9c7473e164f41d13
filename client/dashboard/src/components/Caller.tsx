import { AccessRole } from "#proto/token";
import { caller, signInAnew } from "../data/access";
import { useStore } from "../data/store";
import { word } from "../text/format";

export function Caller() {
  const token = useStore(caller);
  if (!token) return null;
  const limit = token.namespaces.length > 0 ? ` in ${token.namespaces.join(", ")}` : "";
  const rights = word(AccessRole, token.role) + limit;
  return (
    <>
      <span class="caller" title={`Signed in as ${token.name}: ${rights}`}>
        <strong>{token.name}</strong> <span class="muted">{rights}</span>
      </span>
      <button type="button" class="sign-out" onClick={signInAnew}>
        Sign out
      </button>
    </>
  );
}
