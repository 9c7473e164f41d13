#pragma once

#include <csignal>

#include <functional>
#include <stop_token>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace coppice {

// Turns SIGINT, SIGTERM and SIGHUP into something to wait for. Create it before any thread.
class StopSignals {
 public:
  // `also` is one more signal.
  explicit StopSignals(int also = 0);

  // The signal's number, or 0 if none came in time.
  int Wait(absl::Duration timeout);

 private:
  sigset_t signals_{};
};

// Does `work` on another thread, and tells it to stop on a signal. Returns the exit status: the
// work's, or the signal's.
absl::StatusOr<int> UnlessInterrupted(
    const std::function<absl::StatusOr<int>(const std::stop_token&)>& work);

}  // namespace coppice
