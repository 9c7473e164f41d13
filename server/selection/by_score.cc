#include "server/selection/by_score.h"

namespace coppice {

v1::Selection SelectByScore(storage::Reader& reader, int64_t problem, int finalists) {
  v1::Selection selection;
  selection.set_method("score");
  selection.set_state(v1::SELECTION_STATE_DECIDED);
  v1::ListCandidatesRequest best_first;
  best_first.set_order(v1::CANDIDATE_ORDER_BEST);
  reader.VisitCandidates(problem, best_first, 0, [&](const v1::Candidate& candidate) {
    if (selection.finalists().empty()) selection.set_winner_id(candidate.id());
    v1::Finalist& finalist = *selection.add_finalists();
    finalist.set_candidate_id(candidate.id());
    finalist.set_score(candidate.score());
    return selection.finalists_size() < finalists;
  });
  return selection;
}

}  // namespace coppice
