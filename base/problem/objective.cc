#include "base/problem/objective.h"

namespace coppice {

std::optional<double> MetricOf(const v1::Candidate& candidate, const std::string& name) {
  if (const auto found = candidate.metrics().find(name); found != candidate.metrics().end())
    return found->second;
  if (name == "size") return static_cast<double>(candidate.size_bytes());
  if (name == "score" && candidate.has_score()) return candidate.score();
  if (name == "drift" && candidate.has_neighbourhood()) return candidate.neighbourhood().drift();
  return std::nullopt;
}

double MeritOf(const v1::Criterion& criterion, const v1::Candidate& candidate) {
  const auto value = MetricOf(candidate, criterion.metric());
  return value ? Oriented(criterion.goal(), *value) : kWorst;
}

Fitness FitnessOf(const v1::Objective& objective, const v1::Candidate& passed) {
  return {Oriented(objective.goal(), passed.score()),
          objective.has_tie_break() ? MeritOf(objective.tie_break(), passed) : 0};
}

}  // namespace coppice
