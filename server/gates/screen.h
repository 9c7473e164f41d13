#pragma once

#include <functional>
#include <optional>
#include <string>

#include "coppice/v1/problem.pb.h"
#include "coppice/v1/task.pb.h"
#include "storage/packed.h"

namespace coppice {

// A candidate on its way in, with the costly work done.
struct Entry {
  // Has a failure if a gate stopped it. Has no id, status or content.
  v1::Candidate candidate;
  // For the duplicate gate. Empty when it failed.
  std::string fingerprint;
  // Empty when it failed, or when it lacks the embedding that the problem asks for.
  std::string sketch;
  std::string embedding_error;
  storage::Packed content;
  storage::Packed transcript;
};

using BlobReader = std::function<std::string(const v1::File&)>;

// Puts a proposal through `RunGates`, and a patch through `CheckPatch`, which alone needs `read`.
// Safe on any thread.
Entry Screen(const v1::Problem& problem, const std::optional<std::string>& parent,
             const v1::Proposal& proposal, const BlobReader& read = {});

}  // namespace coppice
