#include "server/search/leaps.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/problem/cascade.h"
#include "base/problem/objective.h"
#include "base/units.h"
#include "server/search/warnings.h"

namespace coppice {
namespace {

constexpr int kScoresKept = 15;
constexpr int kScoresToTell = 5;
// A leap is more than each of these times: all the gain since the first score, the lead of the best
// over the middle of the recent ones, and the size of the best.
constexpr double kOverProgress = 2;
constexpr double kOverSpread = 5;
constexpr double kOverSize = 0.1;

bool IsLeap(const stored::LeapProgress& past, double best, double score) {
  if (past.recent_size() < kScoresToTell) return false;
  std::vector<double> recent(past.recent().begin(), past.recent().end());
  std::ranges::sort(recent);
  return score - best >
         std::max({kOverProgress * (best - past.first()),
                   kOverSpread * (best - recent[recent.size() / 2]), kOverSize * std::abs(best)});
}

}  // namespace

void WatchForLeap(Dossier& dossier, v1::Candidate& passed) {
  if (!IsMeasured(dossier.problem)) return;
  const v1::Goal goal = dossier.problem.objective().goal();
  const double best = dossier.progress.leader().score();
  stored::LeapProgress& past = *dossier.progress.mutable_leaps();
  if (dossier.progress.has_leader() &&
      IsLeap(past, Oriented(goal, best), Oriented(goal, passed.score()))) {
    passed.set_leap(true);
    past.set_candidate_id(passed.id());
    Withdraw(dossier, v1::WARNING_KIND_LEAP);
    Warn(dossier, v1::WARNING_KIND_LEAP,
         absl::StrCat("#", passed.id(), " leapt from ", FormatScore(best), " to ",
                      FormatScore(passed.score()),
                      ". That may be a hole in the verifier: look at it, and veto it if so"));
  }
  if (!past.has_first()) past.set_first(Oriented(goal, passed.score()));
  if (past.recent_size() == kScoresKept) past.mutable_recent()->erase(past.recent().begin());
  past.add_recent(Oriented(goal, passed.score()));
}

int64_t LeapBehind(const Dossier& dossier, int64_t candidate_id) {
  while (candidate_id != 0 && dossier.progress.leaps().candidate_id() != 0) {
    const v1::Candidate candidate = dossier.candidate(candidate_id);
    if (candidate.leap()) return candidate_id;
    candidate_id = candidate.parent_ids().empty() ? 0 : candidate.parent_ids(0);
  }
  return 0;
}

}  // namespace coppice
