#pragma once

#include <compare>
#include <limits>
#include <optional>
#include <string>

#include "coppice/v1/candidate.pb.h"
#include "coppice/v1/problem.pb.h"

namespace coppice {

inline constexpr double kWorst = std::numeric_limits<double>::lowest();

// How good a passed candidate is, signed so that more is better. Its order is the one meaning of
// "better".
struct Fitness {
  double score = 0;
  double tie_break = 0;

  friend auto operator<=>(const Fitness&, const Fitness&) = default;
};

// `value`, signed so that more is better.
inline double Oriented(v1::Goal goal, double value) {
  return goal == v1::GOAL_MINIMIZE ? -value : value;
}

inline bool Reaches(const v1::Objective& objective, double score, double bar) {
  return Oriented(objective.goal(), score) >= Oriented(objective.goal(), bar);
}

// What a stage reported under that name; or else `size`, `score` or `drift`.
std::optional<double> MetricOf(const v1::Candidate& candidate, const std::string& name);
// Signed so that more is better. `kWorst` for a candidate that lacks the metric.
double MeritOf(const v1::Criterion& criterion, const v1::Candidate& candidate);

Fitness FitnessOf(const v1::Objective& objective, const v1::Candidate& passed);

}  // namespace coppice
