// The best by the objective.

#include "absl/strings/str_cat.h"
#include "base/units.h"
#include "server/selection/selector.h"

namespace coppice {

void SelectByScore(const v1::Selector& /*settings*/, Contest& contest) {
  contest.RankBy(contest.fitness);
  const v1::Finalist& best = contest.finalists[0];
  const int64_t tied =
      std::ranges::count(contest.finalists, contest.fitness(best), contest.fitness);
  contest.findings.push_back(
      absl::StrCat("score: ",
                   tied > 1 ? absl::StrCat(tied, " of ", contest.finalists.size(), " tie at ")
                            : absl::StrCat("#", best.candidate_id(), " leads with "),
                   FormatScore(best.score())));
}

}  // namespace coppice
