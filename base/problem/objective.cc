#include "base/problem/objective.h"

#include <limits>

namespace coppice {

Fitness FitnessOf(const v1::Objective& objective, const v1::Candidate& passed) {
  Fitness fitness = {.score = Oriented(objective.goal(), passed.score())};
  if (!objective.has_tie_break()) return fitness;
  const v1::TieBreak& rule = objective.tie_break();
  if (const auto found = passed.metrics().find(rule.metric()); found != passed.metrics().end()) {
    fitness.tie_break = Oriented(rule.goal(), found->second);
  } else if (rule.metric() == "size") {
    fitness.tie_break = Oriented(rule.goal(), static_cast<double>(passed.size_bytes()));
  } else {
    fitness.tie_break = std::numeric_limits<double>::lowest();
  }
  return fitness;
}

}  // namespace coppice
