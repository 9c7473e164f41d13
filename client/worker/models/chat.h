#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "client/worker/models/http.h"
#include "coppice/v1/task.pb.h"
#include "nlohmann/json_fwd.hpp"

// A call of a model, in any of the APIs: what to send, and what an answer means.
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
  // Set when the model did not answer. Only `usage` and `maybe_billed` are then filled in.
  std::optional<v1::Fault> fault;
  std::string text;
  // It ran into the token limit.
  bool truncated = false;
  // Why the model or a filter declined, if one did.
  std::string refusal;
  v1::Usage usage;
  // The provider may have gone on with the call, and billed more than `usage`.
  bool maybe_billed = false;
  std::vector<ToolCall> calls;
  // What to send back as the model's turn. Some providers need their own fields of it again.
  ChatMessage turn;
};

struct ChatRequest {
  const v1::Model& model;
  const std::vector<ChatMessage>& messages;
  const Tools& tools;
  v1::ModelApi api = v1::MODEL_API_CHAT;
  // The most tokens that it may write. 0: no limit is sent.
  int64_t limit = 0;
  // See `Provider::is_first_party`.
  bool first_party = false;
  bool stream = true;
};

// As `/chat/completions`.
const char* RouteOf(v1::ModelApi api);
std::string ChatRequestBody(const ChatRequest& request);
// No tokenizer makes more tokens of the prompt than this.
int64_t PromptBytes(const std::vector<ChatMessage>& messages, const Tools& tools);

// Reads the response to one request, whether it comes as a stream or as plain JSON.
class ChatReader {
 public:
  explicit ChatReader(const ChatRequest& request);
  ~ChatReader();

  // An `EventSink`.
  Flow Take(absl::string_view event);
  // A stream that lacks its end, or holds an error, gives a fault.
  ChatAnswer Finish(const HttpResponse& response);

 private:
  v1::Usage UsageOf(const nlohmann::json& body) const;
  v1::Usage Estimate(const nlohmann::json& body) const;

  const ChatRequest& request_;
  const absl::Time start_;
  // What the events so far add up to, in the form of an unstreamed answer.
  std::unique_ptr<nlohmann::json> whole_;
  bool streamed_ = false;
  bool said_done_ = false;
  size_t unweighed_bytes_ = 0;
};

}  // namespace coppice
