#pragma once

#include "server/rpc/backend.h"

namespace coppice {

// Stores a request's inline files, checks its problem, and screens the seeds.
absl::StatusOr<Submission> PrepareSubmission(Backend& backend,
                                             const v1::SubmitProblemRequest& request);

// Checks and screens an owner's candidate.
absl::StatusOr<Entry> PrepareCandidate(Backend& backend, const v1::SubmitCandidateRequest& request);

}  // namespace coppice
