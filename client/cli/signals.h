#pragma once

#include <csignal>

#include "absl/time/time.h"

namespace coppice {

// Turns SIGINT, SIGTERM and SIGHUP into something to wait for. Create it before any thread.
class StopSignals {
 public:
  StopSignals();

  // The signal's number, or 0 if none came in time.
  int Wait(absl::Duration timeout);

 private:
  sigset_t signals_{};
};

}  // namespace coppice
