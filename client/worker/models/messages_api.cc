// Anthropic's Messages API.

#include <algorithm>

#include "base/text.h"
#include "client/worker/models/dialect.h"

namespace coppice {
namespace {

using nlohmann::json;

Json BlocksOf(const ChatMessage& message) {
  if (!message.verbatim.empty()) return Json::parse(message.verbatim);
  if (message.role != "tool") return CachedBlocks(message);
  return Json::array(
      {{{"type", "tool_result"}, {"tool_use_id", message.call_id}, {"content", message.text}}});
}

// The results of all the calls of a turn go in one message of the user's.
Json TurnsOf(const std::vector<ChatMessage>& messages) {
  Json turns = Json::array();
  for (const ChatMessage& message : messages) {
    if (message.role == "system") continue;
    const char* role = message.role == "assistant" ? "assistant" : "user";
    if (turns.empty() || turns.back()["role"] != role)
      turns.push_back({{"role", role}, {"content", Json::array()}});
    for (const Json& block : BlocksOf(message)) turns.back()["content"].push_back(block);
  }
  return turns;
}

void WriteMessages(const v1::Model& model, const std::vector<ChatMessage>& messages,
                   const Tools& tools, Json& body) {
  body["max_tokens"] = std::max(model.max_tokens(), model.max_completion_tokens());
  if (!messages.empty() && messages[0].role == "system") body["system"] = messages[0].text;
  body["messages"] = TurnsOf(messages);
  // An agent sends all of this again in its next step.
  if (!tools.list.empty() && !tools.withheld)
    body["messages"].back()["content"].back()["cache_control"] = {{"type", "ephemeral"}};
  for (const Tool& tool : tools.list)
    body["tools"].push_back(
        {{"name", tool.name}, {"description", tool.description}, {"input_schema", SchemaOf(tool)}});
  if (tools.withheld) body["tool_choice"]["type"] = "none";
  if (!model.reasoning_effort().empty()) body["output_config"]["effort"] = model.reasoning_effort();
}

// Here `input_tokens` leaves the cache's tokens out.
TokenCounts CountMessages(const json& usage) {
  const int64_t read = CountAt(usage, {"cache_read_input_tokens"});
  const int64_t written = CountAt(usage, {"cache_creation_input_tokens"});
  return {CountAt(usage, {"input_tokens"}) + read + written, CountAt(usage, {"output_tokens"}),
          read, written, CountAt(usage, {"output_tokens_details", "thinking_tokens"})};
}

std::optional<ChatAnswer> ReadMessages(const json& body) {
  const json& content = At(body, {"content"});
  if (!content.is_array()) return std::nullopt;
  const std::string reason = TextAt(body, {"stop_reason"});
  ChatAnswer answer = {
      .text = JoinedText(content),
      .truncated = IsOneOf(reason, {"max_tokens", "model_context_window_exceeded"}),
      .refusal = reason == "refusal" ? kFiltered : ""};
  for (const json& block : content) {
    if (TextAt(block, {"type"}) == "tool_use")
      answer.calls.push_back(
          {TextAt(block, {"id"}), TextAt(block, {"name"}), At(block, {"input"}).dump()});
  }
  // Its thinking must come back unchanged.
  if (!answer.calls.empty()) answer.turn.verbatim = content.dump();
  return answer;
}

}  // namespace

const Dialect kMessagesApi = {"/messages", WriteMessages, CountMessages, ReadMessages};

}  // namespace coppice
