import type { ComponentChildren } from "preact";
import { Operator } from "#proto/candidate";
import type { Candidate } from "#proto/candidate";
import { CandidateLinks } from "../../components/CandidateLink";
import { Linked } from "../../components/Sentence";
import { makerOf } from "../../text/candidate";
import { capital, joined, spend, word } from "../../text/format";

/** Where a candidate came from, and why. */
export function originFacts(candidate: Candidate): [string, ComponentChildren][] {
  const { parentIds, expansion, approach, usage } = candidate;
  return [
    [
      parentIds.length > 1 ? "Parents" : "Parent",
      parentIds.length > 0 && <CandidateLinks ids={parentIds} />,
    ],
    [
      parentIds.length > 0 ? "Why that parent" : "Why",
      expansion?.reason && <Linked text={capital(expansion.reason)} />,
    ],
    [
      "Asked to",
      expansion &&
        joined(
          word(Operator, expansion.operator),
          expansion.detour && "change direction",
          expansion.fresh && "fresh context",
        ),
    ],
    [
      "Also shown",
      !!expansion?.inspirationIds.length && <CandidateLinks ids={expansion.inspirationIds} />,
    ],
    ["Made by", makerOf(candidate)],
    ["Approach", approach],
    ["Cost", spend(usage)],
  ];
}
