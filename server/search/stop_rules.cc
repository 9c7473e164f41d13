#include "server/search/stop_rules.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/problem/cascade.h"
#include "base/problem/objective.h"
#include "base/times.h"
#include "base/units.h"

namespace coppice {
namespace {

using Endings = std::vector<std::optional<Ending>>;

std::optional<Ending> Combine(const Endings& parts, const std::string& path, bool all) {
  const auto holds = [](const std::optional<Ending>& part) { return part.has_value(); };
  if (!all || parts.size() < 2) {
    const auto first = std::ranges::find_if(parts, holds);
    return first == parts.end() ? std::nullopt : *first;
  }
  if (!std::ranges::all_of(parts, holds)) return std::nullopt;
  return Ending{v1::STOP_REASON_COMBINED, path,
                absl::StrJoin(parts, ", and ",
                              [](std::string* text, const auto& part) { *text += part->message; })};
}

}  // namespace

std::optional<Ending> StopRules::AtOnce() const {
  const v1::Summary& summary = dossier_.summary();
  const v1::Problem& problem = dossier_.problem;
  const bool groundwork = dossier_.progress.groundwork() > 0;
  const int64_t wanted = problem.approaches().distinct();
  if (wanted > 0 && summary.approaches().succeeded() >= wanted && !groundwork)
    return Ending{v1::STOP_REASON_TARGET, "approaches.distinct",
                  absl::StrCat("found ", wanted, " distinct approaches")};
  if (wanted == 0 && problem.objective().has_target() && dossier_.progress.has_leader() &&
      !groundwork &&
      Reaches(problem.objective(), dossier_.progress.leader().score(),
              problem.objective().target())) {
    return Ending{
        v1::STOP_REASON_TARGET, "objective.target",
        absl::StrCat("reached the target of ", FormatScore(problem.objective().target()))};
  }
  // Stopping half way through a rescoring would leave the best candidates with no score.
  const bool rescoring = groundwork && dossier_.progress.rescored_through() > 0;
  const absl::Duration time = FromProto(problem.budget().time());
  if (problem.budget().has_time() && FromProto(summary.elapsed()) >= time && !rescoring) {
    return Ending{v1::STOP_REASON_BUDGET, "budget.time",
                  absl::StrCat("used its time budget of ", FormatSpan(time))};
  }
  return std::nullopt;
}

std::optional<Ending> StopRules::ForGeneration() const {
  const v1::Problem& problem = dossier_.problem;
  if (dossier_.progress.groundwork() == 0) {
    if (auto ending = Evaluate(problem.stop(), "stop", false)) return ending;
  }
  if (problem.budget().has_candidates() &&
      dossier_.summary().counts().generated() >= problem.budget().candidates()) {
    return Ending{
        v1::STOP_REASON_BUDGET, "budget.candidates",
        absl::StrCat("used its budget of ", problem.budget().candidates(), " candidates")};
  }
  if (const int stage = RoundStage(problem);
      stage >= 0 && dossier_.summary().rounds().sent() >= problem.stages(stage).round().budget()) {
    return Ending{v1::STOP_REASON_BUDGET, absl::StrCat("stages[", stage, "].round.budget"),
                  absl::StrCat("stage `", problem.stages(stage).name(), "` used its budget of ",
                               problem.stages(stage).round().budget(), " candidates")};
  }
  for (const v1::Generator& generator : problem.generators()) {
    if (auto shortfall = ledger_.Shortfall(generator))
      return Ending{v1::STOP_REASON_BUDGET, "budget", *std::move(shortfall)};
  }
  return std::nullopt;
}

std::optional<Ending> StopRules::Check() const {
  if (auto ending = AtOnce()) return ending;
  if (tasks_.verifications().open > 0) return Starved();
  auto ending = ForGeneration();
  // A budget was meant to be spent, so the calls that spend its last are awaited.
  if (ending && ending->reason == v1::STOP_REASON_BUDGET && tasks_.generations().held > 0)
    return std::nullopt;
  return ending;
}

std::optional<Ending> StopRules::Evaluate(const v1::StopRules& rules, const std::string& path,
                                          bool all) const {
  const v1::Summary& summary = dossier_.summary();
  Endings parts;
  const auto rule = [&](bool holds, v1::StopReason reason, const char* key, const auto&... words) {
    parts.push_back(holds ? std::optional(Ending{reason, path + key, absl::StrCat(words...)})
                          : std::nullopt);
  };
  if (rules.has_threshold())
    rule(dossier_.progress.has_leader() &&
             Reaches(dossier_.problem.objective(), dossier_.progress.leader().score(),
                     rules.threshold()),
         v1::STOP_REASON_THRESHOLD, ".threshold", "reached the threshold of ",
         FormatScore(rules.threshold()));
  if (rules.divergence())
    rule(summary.convergence().diverged(), v1::STOP_REASON_DIVERGED, ".divergence",
         summary.convergence().evidence());
  if (rules.patience() > 0)
    rule(dossier_.progress.since_improvement() >= rules.patience(), v1::STOP_REASON_PATIENCE,
         ".patience", rules.patience(), " candidates in a row brought no improvement");
  if (rules.repeats() > 0)
    rule(summary.classes().since_new() >= rules.repeats(), v1::STOP_REASON_REPEATS, ".repeats",
         rules.repeats(), " candidates in a row were duplicates");
  if (rules.has_plateau()) parts.push_back(Plateau(rules.plateau(), path + ".plateau"));
  for (const bool together : {false, true}) {
    const std::string list = path + (together ? ".all" : ".any");
    Endings items;
    for (const v1::StopRules& item : together ? rules.all() : rules.any())
      items.push_back(Evaluate(item, absl::StrCat(list, "[", items.size(), "]"), together));
    if (!items.empty()) parts.push_back(Combine(items, list, together));
  }
  return Combine(parts, path, all);
}

std::optional<Ending> StopRules::Plateau(const v1::Plateau& plateau,
                                         const std::string& path) const {
  const auto before = tree_.strategy().BestBefore(plateau.over());
  if (!before) return std::nullopt;
  const double gain = tree_.strategy().BestBefore(0).value_or(*before) - *before;
  if (gain > 0 && gain >= plateau.below() * std::abs(*before)) return std::nullopt;
  return Ending{
      v1::STOP_REASON_PLATEAU, path,
      absl::StrCat("the last ", plateau.over(), " candidates improved the best by less than ",
                   FormatScore(100 * plateau.below()), "%")};
}

std::optional<Ending> StopRules::Starved() const {
  std::optional<Ending> ending;
  int64_t starved = 0;
  for (int i = 0; i < dossier_.problem.stages_size(); ++i) {
    const auto shortfall = ledger_.Shortfall(dossier_.problem.stages(i));
    if (!shortfall) continue;
    starved += tasks_.WaitingFor(i);
    ending =
        Ending{v1::STOP_REASON_BUDGET, "budget", "a review could not be paid for: " + *shortfall};
  }
  return starved == tasks_.verifications().open && tasks_.generations().held == 0 ? ending
                                                                                  : std::nullopt;
}

}  // namespace coppice
