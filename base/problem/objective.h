#pragma once

#include <compare>

#include "coppice/v1/candidate.pb.h"
#include "coppice/v1/problem.pb.h"

namespace coppice {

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

// A candidate that lacks the tie-break metric loses every tie.
Fitness FitnessOf(const v1::Objective& objective, const v1::Candidate& passed);

}  // namespace coppice
