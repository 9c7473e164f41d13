#include "client/cli/signals.h"

#include <algorithm>

namespace coppice {

StopSignals::StopSignals() {
  sigemptyset(&signals_);
  sigaddset(&signals_, SIGINT);
  sigaddset(&signals_, SIGTERM);
  // Under nohup it is ignored, and must stay so.
  struct sigaction hangup {};
  sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) sigaddset(&signals_, SIGHUP);
  pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
  // A reader of our log that goes away must not end a search.
  std::signal(SIGPIPE, SIG_IGN);
}

int StopSignals::Wait(absl::Duration timeout) {
  const timespec time = absl::ToTimespec(timeout);
  return std::max(
      sigtimedwait(&signals_, nullptr, timeout == absl::InfiniteDuration() ? nullptr : &time), 0);
}

}  // namespace coppice
