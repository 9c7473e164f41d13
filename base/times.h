#pragma once

#include <stop_token>

#include "absl/time/time.h"
#include "google/protobuf/duration.pb.h"
#include "google/protobuf/timestamp.pb.h"

namespace coppice {

// Longer time limits are refused, which keeps every deadline within a timestamp's range.
inline constexpr absl::Duration kLongestSpan = absl::Hours(24 * 3650);

// For a lease that a person holds.
inline constexpr absl::Duration kLongestTerm = absl::Hours(24 * 366);

// The wall time at start-up plus the steady time since, so that it never jumps.
absl::Time Now();

absl::Duration FromProto(const google::protobuf::Duration& duration);
absl::Time FromProto(const google::protobuf::Timestamp& time);
google::protobuf::Duration ToProto(absl::Duration duration);
google::protobuf::Timestamp ToProto(absl::Time time);

// Returns false as soon as `stop` fires.
bool Sleep(absl::Duration time, const std::stop_token& stop);

}  // namespace coppice
