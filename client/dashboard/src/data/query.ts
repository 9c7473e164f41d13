import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { pulse } from "./live";

export interface Query<T> {
  /** The latest answer. It stays when a later attempt fails. */
  data?: T;
  error?: Error;
}

/** When a query is run again, besides after an error, an owner's action or a restart. */
export interface Pace {
  /** Not when the cursor moves. */
  ignoreCursor?: boolean;
  /** Also at this interval, for what changes with no event. */
  everyMs?: number;
  /** The least pause after an answer; and the same as a multiple of the time that it took. */
  restMs?: number;
  restFactor?: number;
}

export const ONCE: Pace = { ignoreCursor: true };
export const TIMED: Pace = { everyMs: 5000 };
export const RELAXED: Pace = { restMs: 4000 };
/** For calls that replay the history: they get at most a twentieth of one core. */
export const COSTLY: Pace = { restMs: 2000, restFactor: 20 };

/**
 * Runs `load`, and keeps its answer current. `subject` says what it is about: an answer about
 * another is never returned. A change of `variant` loads at once, and keeps the old answer meanwhile.
 */
export function useQuery<T>(
  subject: string,
  load: () => Promise<T>,
  pace: Pace = {},
  variant: string | number = "",
): Query<T> {
  const [state, setState] = useState<Query<T> & { subject?: string }>({});
  const latest = useRef({ load, pace });
  latest.current = { load, pace };

  useLayoutEffect(() => {
    let seen: typeof pulse.value | undefined;
    let answeredAt = 0;
    let tookMs = 0;
    let [busy, failed, ended] = [false, false, false];

    function isDue(): boolean {
      const { ignoreCursor, everyMs = Infinity, restMs = 0, restFactor = 2 } = latest.current.pace;
      if (seen?.upheavals !== pulse.value.upheavals) return true;
      const age = performance.now() - answeredAt;
      if (age < Math.max(restMs, Math.min(restFactor * tookMs, 300_000))) return false;
      return failed || age >= everyMs || (!ignoreCursor && seen.moves !== pulse.value.moves);
    }

    async function refresh() {
      if (busy || ended || !isDue()) return;
      busy = true;
      seen = pulse.value;
      const start = performance.now();
      const outcome: Query<T> = await latest.current.load().then(
        (data) => ({ data }),
        (error: Error) => ({ error }),
      );
      if (ended) return;
      answeredAt = performance.now();
      tookMs = answeredAt - start;
      [busy, failed] = [false, outcome.error !== undefined];
      setState((old) => ({
        subject,
        data: old.subject === subject ? old.data : undefined,
        ...outcome,
      }));
      if (seen.upheavals !== pulse.value.upheavals) void refresh();
    }

    void refresh();
    const unsubscribe = pulse.subscribe(() => void refresh());
    return () => {
      ended = true;
      unsubscribe();
    };
  }, [subject, variant]);

  return state.subject === subject ? state : {};
}
