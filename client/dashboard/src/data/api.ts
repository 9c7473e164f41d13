import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import type { MessageInitShape, MessageShape } from "@bufbuild/protobuf";
import { SearchService } from "#proto/search_service";
import { ViewService } from "#proto/view_service";
import { WorkerService } from "#proto/worker_service";

const methods = { ...SearchService.method, ...ViewService.method, ...WorkerService.method };
type Methods = typeof methods;
type Unary = {
  [M in keyof Methods]: Methods[M]["methodKind"] extends "unary" ? M : never;
}[keyof Methods];
type Paged = { [M in Unary]: Answer<M> extends { nextPageToken: string } ? M : never }[Unary];
export type Question<M extends Unary> = MessageInitShape<Methods[M]["input"]>;
export type Answer<M extends Unary> = MessageShape<Methods[M]["output"]>;

/** A refusal by the daemon. Any other error means that no answer of its own arrived. */
export class Refusal extends Error {
  constructor(
    message: string,
    readonly reason: string,
  ) {
    super(message);
  }
}

export const isRefusal = (error: unknown, ...reasons: string[]) =>
  error instanceof Refusal && reasons.includes(error.reason);

async function errorOf(response: Response): Promise<Error> {
  type Body = { error?: { message?: string; reason?: string } } | undefined;
  const body = (await response.json().catch(() => undefined)) as Body;
  if (body?.error?.message) return new Refusal(body.error.message, body.error.reason ?? "");
  // A proxy may ask for the password in the daemon's place.
  return response.status === 401
    ? new Refusal("you are not signed in", "BAD_TOKEN")
    : new Error(`The server answered with status ${response.status}.`);
}

/** A relative address would take on a password in the page's own, which `fetch` refuses. */
export const apiAddress = (name: string) =>
  new URL(`api/v1/${name}`, location.origin + location.pathname);

/** Gives the answer as it came over the wire. */
export async function exchange<M extends Unary>(
  name: M,
  question: Question<M>,
  patienceMs = 120_000,
): Promise<Uint8Array> {
  const method = methods[name];
  const response = await fetch(apiAddress(method.name), {
    method: "POST",
    headers: { "Content-Type": "application/x-protobuf" },
    body: toBinary(method.input, create(method.input, question)) as Uint8Array<ArrayBuffer>,
    signal: AbortSignal.timeout(patienceMs),
  }).catch(() => {
    throw new Error("The daemon did not answer.");
  });
  if (!response.ok) throw await errorOf(response);
  return new Uint8Array(await response.arrayBuffer());
}

export async function call<M extends Unary>(name: M, question: Question<M>, patienceMs?: number) {
  return fromBinary(methods[name].output, await exchange(name, question, patienceMs)) as Answer<M>;
}

export interface Listing<T> {
  items: T[];
  /** The list goes on past the limit. */
  more: boolean;
}

/** Follows a list's pages until it has `limit` items. */
export async function list<M extends Paged, T>(
  name: M,
  question: Question<M>,
  itemsOf: (page: Answer<M>) => T[],
  limit = Infinity,
): Promise<Listing<T>> {
  let items: T[] = [];
  let pageToken = "";
  do {
    const pageSize = Math.min(limit, 1000);
    const page = await call(name, { ...question, pageSize, pageToken });
    items = items.concat(itemsOf(page));
    pageToken = (page as { nextPageToken: string }).nextPageToken;
  } while (pageToken && items.length < limit);
  return { items: items.slice(0, limit), more: pageToken !== "" || items.length > limit };
}

/** `crypto.randomUUID` is missing on plain HTTP beyond loopback. */
export function newRequestId(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
