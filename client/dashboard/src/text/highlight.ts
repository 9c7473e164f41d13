import type { RootContent } from "hast";
import bash from "highlight.js/lib/languages/bash";
import cpp from "highlight.js/lib/languages/cpp";
import go from "highlight.js/lib/languages/go";
import ini from "highlight.js/lib/languages/ini";
import java from "highlight.js/lib/languages/java";
import javascript from "highlight.js/lib/languages/javascript";
import json from "highlight.js/lib/languages/json";
import markdown from "highlight.js/lib/languages/markdown";
import python from "highlight.js/lib/languages/python";
import rust from "highlight.js/lib/languages/rust";
import sql from "highlight.js/lib/languages/sql";
import typescript from "highlight.js/lib/languages/typescript";
import xml from "highlight.js/lib/languages/xml";
import yaml from "highlight.js/lib/languages/yaml";
import { createLowlight } from "lowlight";

const lowlight = createLowlight({
  bash,
  cpp,
  go,
  ini,
  java,
  javascript,
  json,
  markdown,
  python,
  rust,
  sql,
  typescript,
  xml,
  yaml,
});
lowlight.registerAlias({ cpp: ["c", "cu", "cuh"] });

// A grammar can take quadratic time, so it gets the text in pieces, and only so long for them all.
const PIECE_CHARACTERS = 16_000;
const LONGEST_LINE = 1000;
const PATIENCE_MS = 250;

export interface Token {
  text: string;
  class?: string;
}

export function splitLines(text: string): string[] {
  const lines = text.split("\n");
  if (lines.at(-1) === "") lines.pop();
  return lines;
}

function tokenize(text: string, language: string): Token[][] {
  const lines: Token[][] = [[]];
  const stack = (nodes: RootContent[], name?: string) =>
    nodes.map((node) => ({ node, name })).reverse();
  const waiting = stack(lowlight.highlight(language, text).children);
  for (let next; (next = waiting.pop());) {
    const { node, name } = next;
    if (node.type === "element") {
      const [own] = node.properties.className as string[];
      for (const child of stack(node.children, own)) waiting.push(child);
    } else if (node.type === "text") {
      node.value.split("\n").forEach((part, index) => {
        if (index > 0) lines.push([]);
        if (part) lines.at(-1)!.push({ text: part, class: name });
      });
    }
  }
  return lines;
}

/** Gives each line's tokens. What is too long, too slow or in no known language stays plain. */
export function highlight(lines: string[], suffix: string): Token[][] {
  const language = suffix.replace(/^.*\./, "").toLowerCase();
  const deadline = lowlight.registered(language) ? performance.now() + PATIENCE_MS : 0;
  const result: Token[][] = [];
  while (result.length < lines.length) {
    const start = result.length;
    let end = start;
    if (performance.now() < deadline) {
      for (let size = 0; end < lines.length && size < PIECE_CHARACTERS; end++) {
        if (lines[end]!.length > LONGEST_LINE) break;
        size += lines[end]!.length + 1;
      }
    }
    const piece = end > start ? tokenize(lines.slice(start, end).join("\n"), language) : [];
    for (let at = start; at < Math.max(end, start + 1); at++)
      result.push(piece[at - start] ?? [{ text: lines[at]! }]);
  }
  return result;
}
