import { Store } from "./store";

export interface Route {
  /** Empty outside a problem. */
  problem: string;
  view: string;
  /** What follows the view in the path, as a candidate's id. */
  item: string;
  query: URLSearchParams;
}

type Options = Record<string, string | number | bigint | undefined>;

function decode(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

function parse(): Route {
  const [, path = "", query] = /^#?\/?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  const parts = path.split("/").map(decode);
  const problem = parts[0] === "problems" ? (parts.splice(0, 2)[1] ?? "") : "";
  return { problem, view: parts[0] ?? "", item: parts[1] ?? "", query: new URLSearchParams(query) };
}

export const route = new Store(parse());
addEventListener("hashchange", () => route.set(parse()));

function withOptions(path: string, query: URLSearchParams, options: Options): string {
  for (const [key, value] of Object.entries(options)) {
    if (value === undefined || value === "") query.delete(key);
    else query.set(key, String(value));
  }
  const text = query.toString();
  return text ? `${path}?${text}` : path;
}

export function problemUrl(problem: string, path = "", options: Options = {}): string {
  const base = `#/problems/${encodeURIComponent(problem)}`;
  return withOptions(path ? `${base}/${path}` : base, new URLSearchParams(), options);
}

export const candidateUrl = (problem: string, id: number | bigint, options?: Options) =>
  problemUrl(problem, `candidates/${id}`, options);

/** The present address with these options changed. An empty one is removed. */
export function urlWith(options: Options): string {
  const path = location.hash.split("?")[0] || "#/";
  return withOptions(path, new URLSearchParams(route.value.query), options);
}

/** Changes options with no new entry in the history. */
export function setOptions(options: Options) {
  try {
    history.replaceState(null, "", urlWith(options));
  } catch {
    // Safari limits how often that may be called, and a held key reaches the limit.
    location.replace(urlWith(options));
  }
  route.set(parse());
}

export const option = (key: string) => route.value.query.get(key) ?? "";

/** 0 for what is no id. */
export const parseId = (text: string) => (/^\d{1,15}$/.test(text) ? Number(text) : 0);

export function go(url: string) {
  location.hash = url;
}
