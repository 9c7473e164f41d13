#pragma once

#include "absl/status/status.h"
#include "coppice/v1/problem.pb.h"

namespace coppice {

// The part of `Validate` for rubrics, holdouts, occasional stages, stop rules and memory.
absl::Status ValidateFeedback(const v1::Problem& problem);

}  // namespace coppice
