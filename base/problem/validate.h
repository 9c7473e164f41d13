#pragma once

#include "absl/status/status.h"
#include "coppice/v1/problem.pb.h"

namespace coppice {

// Checks a problem whose defaults and file sizes are filled in. The error is INVALID_PROBLEM, and
// its message is the path of the first wrong field, a colon, and what to do about it.
absl::Status Validate(const v1::Problem& problem);

}  // namespace coppice
