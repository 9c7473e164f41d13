#pragma once

#include "absl/status/status.h"
#include "coppice/v1/problem.pb.h"

namespace coppice {

// The part of `Validate` for selectors, ladders, rounds and manual work.
absl::Status ValidateSelection(const v1::Problem& problem);

}  // namespace coppice
