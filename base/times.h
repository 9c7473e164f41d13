#pragma once

#include "absl/time/time.h"
#include "google/protobuf/duration.pb.h"
#include "google/protobuf/timestamp.pb.h"

namespace coppice {

// Longer time limits are refused, which keeps every deadline within a timestamp's range.
inline constexpr absl::Duration kLongestSpan = absl::Hours(24 * 3650);

// The wall time at start-up plus the steady time since, so that it never jumps.
absl::Time Now();

absl::Duration FromProto(const google::protobuf::Duration& duration);
absl::Time FromProto(const google::protobuf::Timestamp& time);
google::protobuf::Duration ToProto(absl::Duration duration);
google::protobuf::Timestamp ToProto(absl::Time time);

}  // namespace coppice
