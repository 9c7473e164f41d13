#pragma once

#include "server/search/dossier.h"

// Keeps the summary's counts, best, improvements and warnings in step with the candidates.
namespace coppice::scoreboard {

// Makes room in one of the summary's series by dropping every other point, and adds one.
template <typename Point>
Point& AddThinning(google::protobuf::RepeatedPtrField<Point>& series) {
  constexpr int kLongest = 32;
  if (series.size() == kLongest) {
    for (int i = kLongest - 1; i > 0; i -= 2) series.DeleteSubrange(i, 1);
  }
  return *series.Add();
}

// For a new candidate, which is pending at first.
void Arrived(Dossier& dossier, const v1::Candidate& candidate);
void Settled(Dossier& dossier, const v1::Candidate& candidate);
// After a stage of its audit, once it is stored so. If the best is vetoed, the next takes its
// place.
void Audited(Dossier& dossier, const v1::Candidate& candidate);

// Forgets all that came from scores, and renews the warnings about the problem itself.
void Reset(Dossier& dossier);
// For a candidate that is to be verified again, as it stood. `Reset` or `Rerank` must go with it.
void Reopened(Dossier& dossier, const v1::Candidate& candidate);

// For a settled candidate that has changed, and is stored so. `Rerank` must follow.
void Amended(Dossier& dossier, const v1::Candidate& before, const v1::Candidate& after);
// Finds the best by the objective anew.
void Rerank(Dossier& dossier);

// Makes the winner of the selection that ends the search the summary's best.
void Crown(Dossier& dossier, const v1::Selection& selection);
// That selection is out of date. The next ending makes another.
void Unseat(Dossier& dossier);

}  // namespace coppice::scoreboard
