#pragma once

#include "server/calls/backend.h"

namespace coppice {

// An owner's decision, checked and ready for the writer thread.
struct PreparedDecision {
  std::string problem;
  v1::Decision decision;
  // For ADD, and for FORK.
  Entry entry;
  Submission fork;

  absl::StatusOr<v1::DecideResponse> Apply(Core& core) &&;
};

absl::StatusOr<PreparedDecision> PrepareDecision(Backend& backend,
                                                 const v1::DecideRequest& request);
// For `Decision.who`, and for the taker of a task.
absl::Status CheckWho(const std::string& who);

}  // namespace coppice
