#pragma once

#include "absl/container/flat_hash_map.h"
#include "server/convergence/step.h"

namespace coppice {

// Estimates the chance that one more call mends a failure: from how failures like it have fared,
// and from the repairs that led to it and missed.
class RepairOdds {
 public:
  void Observe(const Step& step);

  // For a failed candidate that has been observed.
  double Chance(int64_t id) const;
  // A mend and a sound edit both give one new candidate that works. A mend is worth twice as much,
  // since it saves an idea that was already paid for.
  bool Pays(int64_t id) const;
  bool FailedAlike(int64_t a, int64_t b) const;

 private:
  // Old results fade, so that a kind of failure that was given up is tried again.
  struct Rate {
    double tries = 0;
    double successes = 0;
    int64_t as_of = 0;

    void Add(bool success, int64_t now);
    double Estimate(double prior, int64_t now) const;
  };

  struct Failure {
    uint64_t signature = 0;
    Distance distance;
    int misses = 0;
  };

  absl::flat_hash_map<int64_t, Failure> failures_;
  absl::flat_hash_map<uint64_t, Rate> mends_;
  Rate sound_edits_;
  int64_t now_ = 0;
};

}  // namespace coppice
