// The life of a generate worker with one slot: register, then acquire, work and report in a loop.

import { randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";

import { Brief, Fault, FaultKind, Lease, Offer, Proposal, Role } from "../gen/coppice/v1/task.js";
import type { DeepPartial } from "../gen/coppice/v1/task.js";
import type { WorkerId } from "../gen/coppice/v1/worker_service.js";
import type { Access } from "./access.js";
import { Daemon, POLL_SECONDS, reason } from "./calls.js";

export interface Settings extends Access {
  name: string;
  /** The `worker:` name of the generators that it stands for. */
  offers: string;
  leaseSeconds: number;
}

type Answer = DeepPartial<Proposal>;

/**
 * Proposes one candidate. It should throw once `unwanted` aborts, unless its answer is already paid
 * for. Anything else that it throws is reported as a fault. Heartbeats share its thread, so long
 * work must be asynchronous.
 */
export type Generate = (
  brief: Brief,
  seed: number,
  unwanted: AbortSignal,
) => Answer | Promise<Answer>;

/** A fault of a chosen kind. Any other error is a TRANSIENT one. */
export class FaultError extends Error {
  constructor(
    readonly kind: FaultKind,
    message: string,
  ) {
    super(message);
  }
}

/** Does tasks until `stop` aborts. It then finishes and reports the one in hand. */
export async function serve(stop: AbortSignal, settings: Settings, generate: Generate) {
  const worker = new Worker(stop, settings, generate);
  try {
    await worker.register(stop);
    for (;;) await worker.attempt(await worker.acquire());
  } catch (error) {
    if (!stop.aborted) throw error;
  } finally {
    await worker.deregister();
  }
}

class Worker {
  private readonly daemon: Daemon;
  private readonly id: WorkerId;

  constructor(
    private readonly stop: AbortSignal,
    private readonly settings: Settings,
    private readonly generate: Generate,
  ) {
    this.daemon = new Daemon(settings);
    this.id = { name: settings.name, instance: randomUUID() };
  }

  async register(signal: AbortSignal): Promise<void> {
    await this.daemon.call(signal, "registerWorker", {
      worker: this.id,
      offer: Offer.create({ role: Role.ROLE_GENERATE, names: [this.settings.offers] }),
      slots: 1,
      leaseTtl: { seconds: this.settings.leaseSeconds, nanos: 0 },
    });
    console.error(`registered as ${this.id.name}`);
  }

  /** This also frees a lease that was granted just as the last poll was cut off. */
  async deregister(): Promise<void> {
    await this.daemon
      .callOnce(AbortSignal.timeout(5000), "deregisterWorker", { worker: this.id })
      .catch((error) => console.error(`could not deregister: ${String(error)}`));
    this.daemon.close();
  }

  /** Keeps one request id until a lease arrives, so a lease whose answer was lost comes again. */
  async acquire(): Promise<Lease> {
    const wait = { seconds: POLL_SECONDS, nanos: 0 };
    const poll = { worker: this.id, requestId: randomUUID(), wait };
    for (;;) {
      try {
        const { lease } = await this.daemon.call(this.stop, "acquireTask", poll);
        if (lease) return lease;
      } catch (error) {
        if (reason(error) !== "WORKER_NOT_REGISTERED") throw error;
        await this.register(this.stop);
      }
    }
  }

  /** Ends the lease with a proposal or a fault, or gives it back. */
  async attempt(lease: Lease): Promise<void> {
    const held = new AbortController();
    const wanted = new AbortController();
    const beating = this.heartbeat(held.signal, lease, wanted);
    // Reports are sent under `held`, which no signal ends: they wait for a daemon that is down.
    const report = (result: { proposal: Proposal } | { fault: Fault }) =>
      this.daemon.call(held.signal, "reportResult", {
        leaseToken: lease.token,
        usage: undefined,
        next: undefined,
        ...result,
      });
    try {
      if (!lease.brief) throw new Error("the lease holds no brief");
      const answer = await this.generate(lease.brief, lease.seed, wanted.signal);
      await report({ proposal: Proposal.create(answer) });
    } catch (error) {
      const ending = wanted.signal.aborted ? this.release(lease) : report(faultOf(lease, error));
      await ending.catch((error) => console.error(`could not end the lease: ${String(error)}`));
    } finally {
      held.abort();
      await beating;
    }
  }

  private release(lease: Lease): Promise<unknown> {
    console.error(`dropped task ${lease.taskId}, which is no longer wanted`);
    const request = { leaseToken: lease.token, maybeBilled: false };
    return this.daemon.call(this.stop, "releaseTask", request);
  }

  /** Keeps the lease until `signal` aborts, and aborts `wanted` if the daemon no longer wants it. */
  private async heartbeat(signal: AbortSignal, lease: Lease, wanted: AbortController) {
    const beat = { worker: this.id, leaseTokens: [lease.token] };
    const ttlSeconds = lease.ttl?.seconds ?? this.settings.leaseSeconds;
    while (!signal.aborted) {
      try {
        await setTimeout((ttlSeconds * 1000) / 3, undefined, { signal });
        const answer = await this.daemon.call(signal, "heartbeat", beat);
        if (answer.unwantedTokens.length > 0) wanted.abort();
        if (answer.registerAgain) await this.register(signal);
      } catch (error) {
        if (!signal.aborted) console.error(`heartbeat: ${String(error)}`);
      }
    }
  }
}

function faultOf(lease: Lease, error: unknown): { fault: Fault } {
  const message = error instanceof Error ? error.message : String(error);
  const kind = error instanceof FaultError ? error.kind : FaultKind.FAULT_KIND_TRANSIENT;
  console.error(`fault in task ${lease.taskId}: ${message}`);
  return { fault: Fault.create({ kind, message }) };
}
