#pragma once

#include "server/search/dossier.h"

// Keeps the stored approaches, the summary's counts of them and the lessons on those that are used
// up in step with the settled candidates.
namespace coppice::approaches {

// Before the candidate is stored as settled: sets `repeats_approach`. Returns whether that closed
// or reopened its approach.
bool Settled(Dossier& dossier, v1::Candidate& candidate);

// Works them out anew from the stored history, under the problem's present settings.
void Rebuild(Dossier& dossier);

}  // namespace coppice::approaches
