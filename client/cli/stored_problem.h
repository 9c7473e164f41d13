#pragma once

#include "client/cli/target.h"
#include "client/problem_file/problem_file.h"

namespace coppice {

// The session's problem as it now stands, with its files in a folder that lasts as long as the
// result.
absl::StatusOr<ProblemFile> CheckOut(const Session& session);

}  // namespace coppice
