#pragma once

#include "base/problem/objective.h"
#include "server/search/dossier.h"

// Who takes part in a selection.
namespace coppice {

// Those that passed the stage that has a round, and still stand; the best by that stage first.
// What steers generation must ask for them as they were `before_audit`.
std::vector<v1::Candidate> MeasuredCandidates(storage::Reader& reader,
                                              const stored::Progress& progress,
                                              const v1::Problem& problem, bool before_audit);

// The best `most` that stand, best first. With `per_approach`, only the best of each; those with no
// label count as one.
std::vector<v1::Finalist> BestFinalists(const Dossier& dossier, int most, bool per_approach);
// Those, and then the pinned.
std::vector<v1::Finalist> Finalists(const Dossier& dossier, const v1::SelectionSettings& settings);
// How a finalist ranks by the objective, or by the round.
Fitness FitnessAsFinalist(const v1::Problem& problem, const v1::Candidate& candidate, double score);

}  // namespace coppice
