#include "server/convergence/step.h"

#include <algorithm>
#include <functional>
#include <string>

#include "base/failure.h"
#include "base/usage.h"

namespace coppice {
namespace {

Outcome OutcomeOf(const v1::Candidate& candidate) {
  if (candidate.has_veto()) return Outcome::kUnusable;
  if (candidate.has_score()) return Outcome::kPassed;
  if (candidate.status() == v1::CANDIDATE_STATUS_PARTIAL) return Outcome::kPartial;
  return ComesFromStage(candidate.failure().kind()) ? Outcome::kFailed : Outcome::kUnusable;
}

Distance DistanceOf(const v1::Problem& problem, const v1::Candidate& candidate, const Step& step) {
  const v1::Objective& objective = problem.objective();
  const v1::Failure& failure = candidate.failure();
  const auto& metrics = candidate.metrics();
  const auto stage = std::ranges::find(problem.stages(), failure.stage(), &v1::Stage::name);
  const int index = static_cast<int>(stage - problem.stages().begin());
  const auto gap_to = [&](double bar) {
    return Distance{index, v1::DISTANCE_BASIS_TARGET,
                    std::max(0.0, Oriented(objective.goal(), bar) - step.fitness.score)};
  };
  if (metrics.contains("distance") && objective.metric() != "distance")
    return {index, v1::DISTANCE_BASIS_VERIFIER, metrics.at("distance")};
  if (const int failing = failure.signal().failing_count(); failing > 0)
    return {index, v1::DISTANCE_BASIS_FAILING_TESTS, static_cast<double>(failing)};
  if (failure.kind() == v1::FAILURE_KIND_BELOW_THRESHOLD && stage != problem.stages().end()) {
    if (stage->has_rubric() && metrics.contains(stage->name()))
      return {index, v1::DISTANCE_BASIS_TARGET, 1 - metrics.at(stage->name())};
    if (stage->has_threshold() && step.fitness.score != kWorst) return gap_to(stage->threshold());
  }
  // The score of a candidate that was rejected means nothing.
  if (!step.is_sound() || step.fitness.score == kWorst) return {index};
  if (objective.has_target()) return gap_to(objective.target());
  if (problem.stop().has_threshold()) return gap_to(problem.stop().threshold());
  return {index, v1::DISTANCE_BASIS_BEST, -step.fitness.score};
}

}  // namespace

Step StepOf(const v1::Problem& problem, const v1::Candidate& settled) {
  const v1::Objective& objective = problem.objective();
  Step step = {.id = settled.id(),
               .outcome = OutcomeOf(settled),
               .tokens = Tokens(settled.usage()),
               .seed = settled.origin() == v1::ORIGIN_SEED};
  if (!settled.parent_ids().empty() && settled.expansion().operator_() != v1::OPERATOR_DRAFT)
    step.parent_id = settled.parent_ids(0);
  if (settled.has_failure() && settled.failure().kind() != v1::FAILURE_KIND_UNCHANGED)
    step.signature = std::hash<std::string>()(settled.failure().signature()) | 2;
  if (step.outcome == Outcome::kUnusable) return step;
  if (settled.has_score()) {
    step.fitness = FitnessOf(objective, settled);
  } else if (settled.metrics().contains(objective.metric())) {
    step.fitness = {Oriented(objective.goal(), settled.metrics().at(objective.metric()))};
  }
  step.distance = DistanceOf(problem, settled, step);
  return step;
}

}  // namespace coppice
