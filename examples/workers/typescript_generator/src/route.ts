// The problem: shorten a round trip with no map, by what the verifier says of it.

import { FaultKind } from "../gen/coppice/v1/task.js";
import { FaultError, type Generate } from "./worker.js";

const CROSSING = /^\S+ to (\S+) crosses (\S+) to \S+$/gm;

export const untangle: Generate = (brief, seed) => {
  const parent = brief.parents[0];
  if (!parent) {
    throw new FaultError(FaultKind.FAULT_KIND_FATAL, "the problem needs a seed to name the stops");
  }
  if (parent.failure) {
    throw new FaultError(FaultKind.FAULT_KIND_REJECTED, "a route that failed cannot be untangled");
  }
  const route = parent.content.trim().split(/\s+/);

  // Where `a to b` crosses `c to d`, going from b to c backwards is always shorter. With no
  // crossing left, try any stretch.
  const crossings = [...parent.feedback.matchAll(CROSSING)];
  const crossing = crossings[seed % crossings.length];
  const ends = crossing
    ? crossing.slice(1).map((stop) => route.indexOf(stop))
    : [seed % route.length, Math.floor(seed / route.length) % route.length];
  const [first, last] = [Math.min(...ends), Math.max(...ends)];

  const idea = `go backwards from ${route[last]} to ${route[first]}`;
  route.splice(first, 0, ...route.splice(first, last - first + 1).reverse());
  return { content: route.join("\n") + "\n", technique: crossing ? "uncross" : "guess", idea };
};
