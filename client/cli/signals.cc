#include "client/cli/signals.h"

#include <algorithm>
#include <future>

namespace coppice {

StopSignals::StopSignals(int also) {
  sigemptyset(&signals_);
  if (also != 0) sigaddset(&signals_, also);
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

absl::StatusOr<int> UnlessInterrupted(
    const std::function<absl::StatusOr<int>(const std::stop_token&)>& work) {
  StopSignals signals;
  const std::stop_source stop;
  auto done = std::async(std::launch::async, work, stop.get_token());
  int signal = 0;
  while (signal == 0 && done.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready)
    signal = signals.Wait(absl::ZeroDuration());
  stop.request_stop();
  const absl::StatusOr<int> status = done.get();
  return signal != 0 ? 128 + signal : status;
}

}  // namespace coppice
