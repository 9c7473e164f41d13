#pragma once

#include "absl/status/status.h"
#include "coppice/v1/problem.pb.h"

namespace coppice {

// The part of `Validate` that covers `search`, `prompt` and `approaches`.
absl::Status ValidateSearch(const v1::Problem& problem);

}  // namespace coppice
