// Calls that ride out a daemon that is down.

import { setTimeout } from "node:timers/promises";

import { Client, credentials, Metadata, status } from "@grpc/grpc-js";
import type { MethodDefinition, ServiceError } from "@grpc/grpc-js";

import { WorkerServiceService } from "../gen/coppice/v1/worker_service.js";
import type { Access } from "./access.js";

export const POLL_SECONDS = 20;
const CALL_TIMEOUT_MS = (POLL_SECONDS + 10) * 1000;
const RETRY_PAUSE_MS = 500;
const UNREACHABLE = [status.UNAVAILABLE, status.DEADLINE_EXCEEDED, status.CANCELLED];

type Service = typeof WorkerServiceService;
/** The RPCs with one answer, and the types of their messages. */
type Name = Exclude<keyof Service, "fetchBlob">;
type Request<N extends Name> = Parameters<Service[N]["requestSerialize"]>[0];
type Response<N extends Name> = ReturnType<Service[N]["responseDeserialize"]>;
const METHODS: { [N in Name]: MethodDefinition<Request<N>, Response<N>> } = WorkerServiceService;

export class Daemon extends Client {
  private readonly metadata: Metadata;

  constructor({ server, transport, metadata }: Access) {
    super(server, transport ?? credentials.createInsecure(), {
      // By default gRPC waits up to two minutes to reconnect, which is longer than a lease lasts.
      "grpc.max_reconnect_backoff_ms": 1000,
      "grpc.keepalive_time_ms": 30_000,
    });
    this.metadata = metadata ?? new Metadata();
  }

  /** Sends the request until the daemon answers it or refuses it, or the signal aborts. */
  async call<N extends Name>(
    signal: AbortSignal,
    name: N,
    request: Request<N>,
  ): Promise<Response<N>> {
    for (let first = true; ; first = false) {
      try {
        return await this.callOnce(signal, name, request);
      } catch (error) {
        signal.throwIfAborted();
        if (!isServiceError(error) || !UNREACHABLE.includes(error.code)) throw error;
        if (first) console.error(`waiting for the daemon: ${error.message}`);
        await setTimeout(RETRY_PAUSE_MS, undefined, { signal });
      }
    }
  }

  callOnce<N extends Name>(
    signal: AbortSignal,
    name: N,
    request: Request<N>,
  ): Promise<Response<N>> {
    const { path, requestSerialize, responseDeserialize } = METHODS[name];
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const options = { deadline: Date.now() + CALL_TIMEOUT_MS };
      const cancel = () => pending.cancel();
      const pending = this.makeUnaryRequest(
        path,
        requestSerialize,
        responseDeserialize,
        request,
        this.metadata,
        options,
        (error, response) => {
          signal.removeEventListener("abort", cancel);
          if (response) resolve(response);
          else reject(error ?? new Error("the daemon gave no answer"));
        },
      );
      signal.addEventListener("abort", cancel);
    });
  }
}

/** The daemon's ErrorReason without its prefix, or undefined for any other error. */
export function reason(error: unknown): string | undefined {
  return isServiceError(error) ? error.metadata.get("coppice-reason")[0]?.toString() : undefined;
}

function isServiceError(error: unknown): error is ServiceError {
  return error instanceof Error && "metadata" in error && error.metadata instanceof Metadata;
}
