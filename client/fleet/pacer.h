#pragma once

#include <cstdint>

#include "absl/time/time.h"
#include "coppice/v1/view_service.pb.h"

namespace coppice {

// Decides how many workers should wait in a scheduler's queue. Those that run end by themselves,
// once they are idle. It has no clock, and knows no scheduler.
class Pacer {
 public:
  struct Settings {
    int64_t slots = 1;
    int64_t max_workers = 1;
    // How long a worker waits for a task. Jobs that are not needed keep their place in the queue as
    // long.
    absl::Duration patience;
  };

  struct Jobs {
    int64_t pending = 0;
    int64_t running = 0;
  };

  explicit Pacer(const Settings& settings) : settings_(settings) {}

  // How many jobs to submit; or, below zero, how many of the pending ones to cancel.
  int64_t Step(const v1::GetDemandResponse& demand, const Jobs& jobs, absl::Time now);

  // How many submissions in a row ended before any worker attached. Each doubles the next pause.
  int stillborn() const { return stillborn_; }

 private:
  const Settings settings_;
  // No worker has attached since the last submission.
  bool unproven_ = false;
  absl::Time resting_until_ = absl::InfinitePast();
  absl::Time surplus_since_ = absl::InfiniteFuture();
  int stillborn_ = 0;
};

}  // namespace coppice
