import { Origin } from "#proto/candidate";
import type { Candidate } from "#proto/candidate";
import { FailureKind } from "#proto/verdict";
import type { Failure } from "#proto/verdict";
import { capital, joined, word } from "./format";

/** As `Timeout in pack`. */
export const failureTitle = ({ kind, stage }: Failure) =>
  capital(word(FailureKind, kind)) + (stage && ` in ${stage}`);

/** As `my-model · edit`. */
export const makerOf = ({ origin, expansion, technique }: Candidate) =>
  origin === Origin.GENERATED
    ? joined(expansion?.generator, technique !== expansion?.generator && technique)
    : word(Origin, origin);

/** What is most worth knowing about it, in a line. */
export function gistOf({ failure, duplicateOf, idea, approach }: Candidate): string {
  if (failure)
    return `${failureTitle(failure)}: ${(failure.signal?.message || failure.message).slice(0, 300)}`;
  return duplicateOf ? `The same as #${duplicateOf}` : idea || approach;
}
