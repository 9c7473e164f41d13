#include "base/times.h"

#include <chrono>
#include <condition_variable>
#include <mutex>

#include "absl/time/clock.h"
#include "google/protobuf/util/time_util.h"

namespace coppice {

using google::protobuf::util::TimeUtil;

absl::Time Now() {
  static const absl::Time kWallStart = absl::Now();
  static const auto kSteadyStart = std::chrono::steady_clock::now();
  return kWallStart + absl::FromChrono(std::chrono::steady_clock::now() - kSteadyStart);
}

absl::Duration FromProto(const google::protobuf::Duration& duration) {
  return absl::Seconds(duration.seconds()) + absl::Nanoseconds(duration.nanos());
}

absl::Time FromProto(const google::protobuf::Timestamp& time) {
  return absl::FromUnixSeconds(time.seconds()) + absl::Nanoseconds(time.nanos());
}

google::protobuf::Duration ToProto(absl::Duration duration) {
  return TimeUtil::MicrosecondsToDuration(absl::ToInt64Microseconds(duration));
}

google::protobuf::Timestamp ToProto(absl::Time time) {
  return TimeUtil::MicrosecondsToTimestamp(absl::ToUnixMicros(time));
}

bool Sleep(absl::Duration time, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(
      lock, stop, absl::ToChronoMicroseconds(std::min(time, absl::Hours(24 * 365))),
      [] { return false; });
  return !stop.stop_requested();
}

}  // namespace coppice
