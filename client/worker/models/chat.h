#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/worker/models/http.h"
#include "coppice/v1/task.pb.h"

// The OpenAI chat API, unstreamed: what to send, and what an answer means.
namespace coppice {

struct ChatMessage {
  std::string role;
  std::string text;
};

struct ChatAnswer {
  // Set when the model did not answer. The other fields, but for `usage`, are then empty.
  std::optional<v1::Fault> fault;
  std::string text;
  // It ran into the token limit.
  bool truncated = false;
  // Why the model or a filter declined, if one did.
  std::string refusal;
  v1::Usage usage;
};

// Holds no field that the problem did not set.
std::string ChatRequestBody(const v1::Model& model, const std::vector<ChatMessage>& messages);
// `request_bytes` stands in for a count of tokens if the provider gives none.
ChatAnswer ReadChatResponse(const v1::Model& model, const HttpResponse& response,
                            size_t request_bytes);

}  // namespace coppice
