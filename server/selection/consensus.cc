// The candidate that is most like all the others, where each duplicate counts as one more. Wrong
// answers tend to be wrong in different ways.

#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "server/selection/selector.h"

namespace coppice {

void SelectByConsensus(const v1::Selector& /*settings*/, Contest& contest) {
  std::vector<v1::Finalist>& finalists = contest.finalists;
  std::vector<double> support(finalists.size());
  int64_t voters = 0;
  for (size_t i = 0; i < finalists.size(); ++i) {
    if (finalists[i].empty()) continue;
    voters += finalists[i].copies();
    support[i] += static_cast<double>(finalists[i].copies() - 1);
    for (size_t k = 0; k < i; ++k) {
      const double likeness =
          contest.likeness(finalists[i].candidate_id(), finalists[k].candidate_id());
      support[i] += likeness * static_cast<double>(finalists[k].copies());
      support[k] += likeness * static_cast<double>(finalists[i].copies());
    }
  }
  for (size_t i = 0; i < finalists.size(); ++i)
    finalists[i].set_agreement(support[i] / static_cast<double>(std::max<int64_t>(voters - 1, 1)));
  // Rounded, so that the order of a sum breaks no tie.
  contest.RankBy([](const v1::Finalist& each) {
    return std::tuple(!each.empty(), std::lround(each.agreement() * 1e9), each.copies());
  });
  const v1::Finalist& winner = finalists[0];
  if (winner.empty()) {
    contest.cautions.emplace_back("no finalist changes more than comments and layout");
  } else if (finalists.size() > 1 && voters > 1 && winner.agreement() == 0) {
    contest.cautions.emplace_back(
        "the finalists have nothing in common, so consensus could not tell them apart");
  }
  contest.findings.push_back(
      voters < 2
          ? absl::StrCat("consensus: there is none to compare #", winner.candidate_id(), " with")
          : absl::StrFormat("consensus: #%d was written by %d of %d, and its mean likeness to the "
                            "others is %.2f",
                            winner.candidate_id(), winner.copies(), voters, winner.agreement()));
}

}  // namespace coppice
