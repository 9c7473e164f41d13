#pragma once

#include "absl/status/status.h"
#include "coppice/v1/problem.pb.h"

namespace coppice {

// The part of `Validate` for the repository, regression stages and agents.
absl::Status ValidatePatches(const v1::Problem& problem);

}  // namespace coppice
