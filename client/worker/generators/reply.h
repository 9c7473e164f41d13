#pragma once

#include <optional>

#include "absl/strings/string_view.h"
#include "coppice/v1/task.pb.h"

namespace coppice {

// Turns a model's reply to `brief` into a proposal's labels, and its content and technique or its
// named failure. The reply may hold SEARCH/REPLACE blocks, a whole fenced program, or a marked
// block alone.
v1::Proposal ReadReply(const v1::Brief& brief, absl::string_view reply);
// The same, but it takes only edits and fences: for output that may be a mere error message.
v1::Proposal ReadMarkedUpReply(const v1::Brief& brief, absl::string_view reply);
// Only the `Approach:` and `Idea:` lines.
v1::Proposal ReadLabels(absl::string_view reply);
// The technique of an answer that is a whole candidate.
const char* WholeTechnique(const v1::Brief& brief);

// The reply without its reasoning; nothing if that never ends.
std::optional<std::string> FinalWords(absl::string_view reply);

}  // namespace coppice
