import type { ComponentChildren } from "preact";
import { Refusal, isRefusal } from "../data/api";
import type { Query } from "../data/query";
import { capital } from "../text/format";
import { Empty } from "./Empty";
import { Notice } from "./Notice";

interface Props<T> {
  query: Query<T>;
  children: (data: T) => ComponentChildren;
}

/** Shows the answer once there is one. A lost daemon has a banner, so the old answer just stays. */
export function Loaded<T>({ query: { data, error }, children }: Props<T>) {
  const missing = error instanceof Refusal && error.reason.endsWith("_NOT_FOUND");
  const verdict = missing ? "Not found" : isRefusal(error, "FORBIDDEN") && "Not allowed";
  if (error && (verdict || data === undefined)) {
    return (
      <div role="alert">
        <Empty title={verdict || "This could not be loaded"}>{capital(error.message)}</Empty>
      </div>
    );
  }
  if (data === undefined)
    return (
      <div class="loading" aria-busy="true">
        Loading…
      </div>
    );
  return (
    <>
      {error instanceof Refusal && (
        <Notice tone="bad" title="Out of date">
          {error.message}
        </Notice>
      )}
      {children(data)}
    </>
  );
}
