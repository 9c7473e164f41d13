#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/worker/models/chat.h"

// What a judge is asked, and what its answer means.
namespace coppice {

// The rubric comes after the candidate, and is told of in the system message.
std::vector<ChatMessage> ReviewPrompt(const v1::Verification& task);

// A judge may quote ratings that the candidate planted. So an object that stands in the candidate
// is passed over, and of several others the harshest counts.
absl::StatusOr<v1::Review> ReadReview(const v1::Verification& task, const std::string& reply);

}  // namespace coppice
