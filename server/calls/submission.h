#pragma once

#include "server/calls/backend.h"

namespace coppice {

// Stores a request's inline files, checks its problem, and screens the seeds.
absl::StatusOr<Submission> PrepareSubmission(Backend& backend, const Caller& caller,
                                             const v1::SubmitProblemRequest& request);

// BLOB_NOT_FOUND for a file that has not been uploaded.
absl::Status FillSizes(storage::Reader& reader, v1::Problem& problem);

// Checks and screens an owner's candidate.
absl::StatusOr<Entry> PrepareCandidate(Backend& backend, const v1::SubmitCandidateRequest& request);

// The problem with those settings in place of its own, as far as they are set: checked, and with
// the defaults filled in.
absl::StatusOr<v1::SelectionSettings> PrepareSelection(Backend& backend,
                                                       const v1::RequestSelectionRequest& request);
// The problem that a decision of kind FORK starts.
absl::StatusOr<Submission> PrepareFork(Backend& backend, const std::string& problem,
                                       const v1::Decision& decision);

BlobReader BlobsOf(storage::Reader& reader);

}  // namespace coppice
