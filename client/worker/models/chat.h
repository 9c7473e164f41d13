#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/worker/models/http.h"
#include "coppice/v1/task.pb.h"

// A call of a model, unstreamed and in any of the APIs: what to send, and what an answer means.
namespace coppice {

struct ChatMessage {
  std::string role;
  std::string text;
  // For the role `tool`: the call that it answers.
  std::string call_id;
  // If set, this JSON is sent in place of the other fields.
  std::string verbatim;
  // So much of `text` is the same in every call.
  size_t stable_bytes = 0;
};

struct Tool {
  struct Parameter {
    std::string name;
    // As JSON Schema has it.
    std::string type;
    std::string description;
    bool required = true;
  };
  std::string name;
  std::string description;
  std::vector<Parameter> parameters;
};

struct Tools {
  std::vector<Tool> list;
  // The model must answer in words. They are listed all the same, since its earlier turns name
  // them.
  bool withheld = false;
};

struct ToolCall {
  std::string id;
  std::string name;
  // JSON, or meant to be.
  std::string arguments;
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
  std::vector<ToolCall> calls;
  // What to send back as the model's turn. Some providers need their own fields of it again.
  ChatMessage turn;
};

// As `/chat/completions`.
const char* RouteOf(const v1::Model& model);
// Holds no field that the problem did not set.
std::string ChatRequestBody(const v1::Model& model, const std::vector<ChatMessage>& messages,
                            const Tools& tools = {});
// `request_bytes` stands in for a count of tokens if the provider gives none.
ChatAnswer ReadChatResponse(const v1::Model& model, const HttpResponse& response,
                            size_t request_bytes);

}  // namespace coppice
