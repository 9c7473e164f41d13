#include "server/selection/by_score.h"

#include <string>

#include "absl/container/flat_hash_set.h"
#include "base/problem/approach.h"

namespace coppice {

v1::Selection SelectByScore(storage::Reader& reader, int64_t problem, int finalists,
                            bool one_each) {
  v1::Selection selection;
  selection.set_method(one_each ? kByApproach : kByScore);
  selection.set_state(v1::SELECTION_STATE_DECIDED);
  v1::ListCandidatesRequest best_first;
  best_first.set_order(v1::CANDIDATE_ORDER_BEST);
  absl::flat_hash_set<std::string> approaches;
  reader.VisitCandidates(problem, best_first, 0, [&](const v1::Candidate& candidate) {
    if (one_each && !approaches.insert(ApproachKey(candidate.approach())).second) return true;
    if (selection.finalists().empty()) selection.set_winner_id(candidate.id());
    v1::Finalist& finalist = *selection.add_finalists();
    finalist.set_candidate_id(candidate.id());
    finalist.set_score(candidate.score());
    finalist.set_approach(candidate.approach());
    if (candidate.audit().has_holdout_score())
      finalist.set_holdout_score(candidate.audit().holdout_score());
    return selection.finalists_size() < finalists;
  });
  return selection;
}

}  // namespace coppice
