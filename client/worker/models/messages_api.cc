// Anthropic's Messages API.

#include "base/text.h"
#include "client/worker/models/dialect.h"

namespace coppice {
namespace {

using nlohmann::json;

Json BlocksOf(const ChatMessage& message) {
  if (!message.verbatim.empty()) return Json::parse(message.verbatim);
  if (message.role != "tool") return PartsForAnthropicCache(message);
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

void WriteMessages(const ChatRequest& request, Json& body) {
  const v1::Model& model = request.model;
  const std::vector<ChatMessage>& messages = request.messages;
  const Tools& tools = request.tools;
  body["max_tokens"] = request.limit;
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

// A tool's input comes as pieces of JSON text, and is whole only at the block's end.
void EndBlock(json& block) {
  if (!block.is_object() || !block.contains("partial_json")) return;
  const json input = ParseJson(TextAt(block, {"partial_json"})).value_or(json());
  block["input"] = input.is_object() ? input : json::object();
  block.erase("partial_json");
}

bool FoldMessages(const json& event, json& whole) {
  const std::string type = TextAt(event, {"type"});
  if (type == "message_start" || type == "message_delta") {
    Accumulate(type == "message_start" ? At(event, {"message", "usage"}) : At(event, {"usage"}), {},
               whole["usage"]);
    for (const char* key : {"stop_reason", "stop_details"}) {
      if (!At(event, {"delta", key}).is_null()) whole[key] = At(event, {"delta", key});
    }
    if (!whole.contains("content")) whole["content"] = json::array();
  } else if (type == "content_block_start") {
    whole["content"].push_back(At(event, {"content_block"}));
  } else if (const auto index = static_cast<size_t>(CountAt(event, {"index"}));
             index < At(whole, {"content"}).size()) {
    json& block = whole["content"][index];
    if (json delta = At(event, {"delta"}); type == "content_block_delta" && delta.is_object()) {
      delta.erase("type");
      delta.erase("citation");
      Accumulate(delta, {"text", "thinking", "partial_json"}, block);
    }
    if (type == "content_block_stop") EndBlock(block);
  }
  return type == "message_stop";
}

bool IsWholeMessage(const json& whole) { return whole.contains("stop_reason"); }

std::string RefusalOf(const json& body) {
  const std::string category = TextAt(body, {"stop_details", "category"});
  const std::string explanation = TextAt(body, {"stop_details", "explanation"});
  return (explanation.empty() ? kFiltered : explanation) +
         (category.empty() ? "" : " (" + category + ")");
}

// Here `input_tokens` leaves the cache's tokens out.
TokenCounts CountMessages(const json& usage) {
  const int64_t read = CountAt(usage, {"cache_read_input_tokens"});
  const int64_t written = CountAt(usage, {"cache_creation_input_tokens"});
  return {CountAt(usage, {"input_tokens"}) + read + written, CountAt(usage, {"output_tokens"}),
          read, written, CountAt(usage, {"output_tokens_details", "thinking_tokens"})};
}

std::optional<ChatAnswer> ReadMessage(const json& body) {
  const json& content = At(body, {"content"});
  if (!content.is_array()) return std::nullopt;
  const std::string reason = TextAt(body, {"stop_reason"});
  ChatAnswer answer = {
      .text = JoinedText(content),
      .truncated = IsOneOf(reason, {"max_tokens", "model_context_window_exceeded"}),
      .refusal = reason == "refusal" ? RefusalOf(body) : ""};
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

const Dialect kMessagesApi = {"/messages",    WriteMessages, FoldMessages,
                              IsWholeMessage, CountMessages, ReadMessage};

}  // namespace coppice
