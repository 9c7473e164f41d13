#pragma once

#include <cstdint>

#include "base/problem/objective.h"
#include "coppice/v1/convergence.pb.h"

namespace coppice {

enum class Outcome : uint8_t {
  // A duplicate, an answer that could not be used, or a barred candidate. It is never a parent.
  kUnusable,
  // A stage failed it. It can be repaired.
  kFailed,
  kPartial,
  kPassed,
};

// How far a result is from the goal.
struct Distance {
  // Of the stage that failed it.
  int stage = 0;
  // UNSPECIFIED when nothing measures it. With BEST, `value` is the negated fitness, and the best's
  // is still to be added.
  v1::DistanceBasis basis = v1::DISTANCE_BASIS_UNSPECIFIED;
  double value = 0;

  // One that ran far enough to be measured is closer than one that did not.
  bool IsBelow(const Distance& other) const {
    if (stage != other.stage) return stage > other.stage;
    return basis == other.basis ? value < other.value
                                : other.basis == v1::DISTANCE_BASIS_UNSPECIFIED;
  }
};

// What convergence is judged by, of one settled candidate.
struct Step {
  int64_t id = 0;
  int64_t parent_id = 0;
  Outcome outcome = Outcome::kUnusable;
  Fitness fitness = {kWorst};
  Distance distance;
  // Of its failure. 0 for one that has none, and for a repeat: a duplicate, or its parent
  // unchanged.
  uint64_t signature = 0;
  int64_t tokens = 0;
  bool seed = false;

  bool is_sound() const { return outcome == Outcome::kPassed || outcome == Outcome::kPartial; }
  // Of its parent's failure.
  bool Mends(const Distance& parent) const {
    return is_sound() || (outcome == Outcome::kFailed && distance.IsBelow(parent));
  }
};

// For a candidate as it was before any audit.
Step StepOf(const v1::Problem& problem, const v1::Candidate& settled);

}  // namespace coppice
