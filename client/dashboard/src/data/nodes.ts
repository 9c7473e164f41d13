import { CandidateStatus } from "#proto/candidate";
import { score, word } from "../text/format";
import { exchange } from "./api";
import { pulse } from "./live";
import { readNodePage } from "./nodePage";
import type { NodePage } from "./nodePage";
import { useQuery } from "./query";

/**
 * A few numbers for every candidate, each column indexed by id. Row 0 is unused. A parent's id is
 * below its child's, so one pass in either direction does the work of a recursion.
 */
export interface Nodes {
  /** The highest id. */
  count: number;
  parent: Int32Array;
  status: Uint8Array;
  origin: Uint8Array;
  score: Float64Array;
  tokens: Float64Array;
  cost: Float64Array;
  seconds: Float64Array;
}

export const hasPassed = (nodes: Nodes, id: number) =>
  statusOf(nodes, id) === CandidateStatus.PASSED;
export const statusOf = (nodes: Nodes, id: number): CandidateStatus => nodes.status[id] ?? 0;

/** As `#12 · 0.93`, or `#13 · failed`. */
export const describeNode = (nodes: Nodes, id: number) =>
  `#${id} · ${hasPassed(nodes, id) ? score(nodes.score[id]) : word(CandidateStatus, statusOf(nodes, id))}`;

/** From the root down to the candidate. */
export function lineOf(nodes: Nodes, id: number): number[] {
  const line = [];
  for (let at = id <= nodes.count ? id : 0; at > 0; at = nodes.parent[at]!) line.push(at);
  return line.reverse();
}

function merged(old: Nodes | undefined, pages: NodePage[]): Nodes {
  const count = Math.max(old?.count ?? 0, ...pages.map((page) => page.ids.at(-1) ?? 0));
  const grown = <A extends Int32Array | Uint8Array | Float64Array>(
    Column: new (length: number) => A,
    before: A | undefined,
  ) => {
    const column = new Column(count + 1);
    if (before) column.set(before);
    return column;
  };
  const nodes: Nodes = {
    count,
    parent: grown<Int32Array>(Int32Array, old?.parent),
    status: grown<Uint8Array>(Uint8Array, old?.status),
    origin: grown<Uint8Array>(Uint8Array, old?.origin),
    score: grown<Float64Array>(Float64Array, old?.score),
    tokens: grown<Float64Array>(Float64Array, old?.tokens),
    cost: grown<Float64Array>(Float64Array, old?.cost),
    seconds: grown<Float64Array>(Float64Array, old?.seconds),
  };
  for (const page of pages) {
    for (let i = 0; i < page.ids.length; i++) {
      const id = page.ids[i]!;
      nodes.parent[id] = page.parentIds[i]!;
      nodes.status[id] = page.statuses[i]!;
      nodes.origin[id] = page.origins[i]!;
      nodes.score[id] = page.scores[i]!;
      nodes.tokens[id] = page.tokens[i]!;
      nodes.cost[id] = page.costsUsd[i]!;
      nodes.seconds[id] = page.milliseconds[i]! / 1000;
    }
  }
  return nodes;
}

/** Of one problem, so that going from one of its views to another fetches only the changes. */
let copy: { key: string; cursor: bigint; nodes: Nodes } | undefined;

async function catchUp(problem: string): Promise<Nodes> {
  // After a restart it may be another database.
  const key = `${pulse.value.restarts}/${problem}`;
  const old = copy?.key === key ? copy : undefined;
  const pages: NodePage[] = [];
  do {
    const pageToken = pages.at(-1)?.nextPageToken;
    const question = { problem, afterCursor: old?.cursor, pageToken };
    pages.push(readNodePage(await exchange("listNodes", question)));
  } while (pages.at(-1)!.nextPageToken);
  const unchanged = old && pages.every((page) => page.ids.length === 0);
  copy = {
    key,
    cursor: pages[0]!.cursor,
    nodes: unchanged ? old.nodes : merged(old?.nodes, pages),
  };
  return copy.nodes;
}

let underWay: Promise<unknown> = Promise.resolve();

/** Loads take turns, so each builds on the one before. */
export function loadNodes(problem: string): Promise<Nodes> {
  const loaded = underWay.then(() => catchUp(problem));
  underWay = loaded.catch(() => undefined);
  return loaded;
}

export const useNodes = (problem: string) => useQuery(problem, () => loadNodes(problem));
