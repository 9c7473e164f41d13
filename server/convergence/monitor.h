#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "server/convergence/step.h"

namespace coppice {

// Diagnoses one line of work, or a whole search, from its results in order. docs/convergence.md
// states its rules.
class Monitor {
 public:
  void Observe(const Step& step);
  // The results so far no longer count against it.
  void Forgive();

  // A repeat counts as the failure before it. One that came closer starts the count again.
  int like_failures() const { return like_failures_; }
  bool HasDiverged() const { return Divergence().has_value(); }
  // `best` is the fitness of the whole search's best.
  v1::Convergence Report(double best) const;

 private:
  struct Result {
    // 0 for a sound one.
    uint64_t signature = 0;
    Distance distance;
    // Than all before it in the window, though some earlier result was closer still.
    bool closer = false;
  };

  bool IsProgress(const Step& step);
  // Each gives its evidence, if it holds.
  std::optional<std::string> Divergence() const;
  std::optional<std::string> Worsening() const;
  std::optional<std::string> Oscillation() const;
  std::optional<std::string> Stall() const;

  // The latest results since the last progress.
  std::vector<Result> window_;
  // The signatures that progress has followed before.
  absl::flat_hash_set<uint64_t> setbacks_;
  Result previous_;
  int like_failures_ = 0;
  // Seeds aside.
  bool ever_sound_ = false;

  std::optional<Fitness> best_passed_;
  std::optional<Fitness> best_partial_;
  std::optional<Distance> closest_pass_;
  // Since the last gain.
  std::optional<Distance> closest_failure_;
  Distance latest_;

  int64_t gains_ = 0;
  int64_t results_ = 0;
  int64_t tokens_ = 0;
  int64_t idle_results_ = 0;
  int64_t idle_tokens_ = 0;
};

}  // namespace coppice
