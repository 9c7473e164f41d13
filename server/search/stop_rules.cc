#include "server/search/stop_rules.h"

#include "absl/strings/str_cat.h"
#include "base/problem/objective.h"
#include "base/times.h"
#include "base/units.h"

namespace coppice {

std::optional<Ending> StopRules::AtOnce() const {
  const v1::Summary& summary = dossier_.summary();
  const v1::Problem& problem = dossier_.problem;
  const bool groundwork = dossier_.progress.groundwork() > 0;
  const int64_t wanted = problem.approaches().distinct();
  if (wanted > 0 && summary.approaches().succeeded() >= wanted && !groundwork)
    return Ending{v1::STOP_REASON_TARGET, absl::StrCat("found ", wanted, " distinct approaches")};
  if (wanted == 0 && problem.objective().has_target() && summary.has_best() && !groundwork &&
      Reaches(problem.objective(), summary.best().score(), problem.objective().target())) {
    return Ending{v1::STOP_REASON_TARGET, absl::StrCat("reached the target of ",
                                                       FormatScore(problem.objective().target()))};
  }
  // Stopping half way through a rescoring would leave the best candidates with no score.
  const bool rescoring = groundwork && dossier_.progress.rescored_through() > 0;
  const absl::Duration time = FromProto(problem.budget().time());
  if (problem.budget().has_time() && FromProto(summary.elapsed()) >= time && !rescoring) {
    return Ending{v1::STOP_REASON_BUDGET,
                  absl::StrCat("used its time budget of ", FormatSpan(time))};
  }
  return std::nullopt;
}

std::optional<Ending> StopRules::ForGeneration() const {
  const v1::Problem& problem = dossier_.problem;
  const int64_t patience = problem.stop().patience();
  if (patience > 0 && dossier_.progress.since_improvement() >= patience) {
    return Ending{v1::STOP_REASON_PATIENCE,
                  absl::StrCat(patience, " candidates in a row brought no improvement")};
  }
  if (problem.budget().has_candidates() &&
      dossier_.summary().counts().generated() >= problem.budget().candidates()) {
    return Ending{
        v1::STOP_REASON_BUDGET,
        absl::StrCat("used its budget of ", problem.budget().candidates(), " candidates")};
  }
  for (const v1::Generator& generator : problem.generators()) {
    if (auto shortfall = ledger_.Shortfall(generator))
      return Ending{v1::STOP_REASON_BUDGET, *std::move(shortfall)};
  }
  return std::nullopt;
}

std::optional<Ending> StopRules::Check() const {
  if (auto ending = AtOnce()) return ending;
  if (tasks_.verifications() > 0) return std::nullopt;
  auto ending = ForGeneration();
  // A budget was meant to be spent, so the calls that spend its last are awaited.
  if (ending && ending->reason == v1::STOP_REASON_BUDGET && tasks_.held_generations() > 0)
    return std::nullopt;
  return ending;
}

}  // namespace coppice
