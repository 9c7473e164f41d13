#pragma once

#include "client/worker/sandbox/process.h"
#include "coppice/v1/problem.pb.h"

namespace coppice {

// Passes an outcome on, unless the command's own program never ran: a shell starts even then, and
// that must not be held against a candidate. Such an error is FAILED_PRECONDITION, and names the
// command.
absl::StatusOr<ProcessOutcome> RequireStarted(const v1::Command& command,
                                              absl::StatusOr<ProcessOutcome> outcome);

}  // namespace coppice
