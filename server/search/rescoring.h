#pragma once

#include "server/search/tree.h"

namespace coppice {

// Sends every candidate that has a content through the gates and stages again, as a new verifier
// version. `before` is the form of the problem that gave the old scores. Vetoes and pins stand, and
// so do the results of a round whose stage is as it was.
void Rescore(const v1::Problem& before, Dossier& dossier, TaskBoard& tasks,
             CandidateHistory& history, Tree& tree);

}  // namespace coppice
