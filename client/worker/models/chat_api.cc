// OpenAI's chat completions, which most other servers speak too.

#include <algorithm>

#include "client/worker/models/dialect.h"

namespace coppice {
namespace {

using nlohmann::json;

Json Describe(const v1::Model& model, const ChatMessage& message) {
  if (!message.verbatim.empty()) return Json::parse(message.verbatim);
  Json described = {{"role", message.role}, {"content", message.text}};
  if (message.role == "tool") described["tool_call_id"] = message.call_id;
  // Anthropic's models cache only what is marked, also behind a router.
  if (message.stable_bytes > 0 && model.provider() == v1::PROVIDER_OPENROUTER &&
      model.name().starts_with("anthropic/"))
    described["content"] = CachedBlocks(message);
  return described;
}

void WriteChat(const v1::Model& model, const std::vector<ChatMessage>& messages, const Tools& tools,
               Json& body) {
  body["messages"] = Json::array();
  for (const ChatMessage& message : messages) body["messages"].push_back(Describe(model, message));
  for (const Tool& tool : tools.list)
    body["tools"].push_back({{"type", "function"},
                             {"function",
                              {{"name", tool.name},
                               {"description", tool.description},
                               {"parameters", SchemaOf(tool)}}}});
  if (tools.withheld) body["tool_choice"] = "none";
  if (model.has_max_tokens()) body["max_tokens"] = model.max_tokens();
  if (model.has_max_completion_tokens())
    body["max_completion_tokens"] = model.max_completion_tokens();
  if (!model.reasoning_effort().empty()) body["reasoning_effort"] = model.reasoning_effort();
}

// Gemini leaves its thinking out of `completion_tokens`, but not out of the total.
TokenCounts CountChat(const json& usage) {
  const int64_t input = CountAt(usage, {"prompt_tokens"});
  const int64_t told = CountAt(usage, {"completion_tokens"});
  const int64_t output = std::max(told, CountAt(usage, {"total_tokens"}) - input);
  return {
      input, output, CountAt(usage, {"prompt_tokens_details", "cached_tokens"}),
      CountAt(usage, {"prompt_tokens_details", "cache_write_tokens"}),
      std::max(CountAt(usage, {"completion_tokens_details", "reasoning_tokens"}), output - told)};
}

std::optional<ChatAnswer> ReadChat(const json& body) {
  const json& message = At(body, {"choices", "message"});
  const std::string finish = TextAt(body, {"choices", "finish_reason"});
  if (!message.is_object() || finish == "error") return std::nullopt;
  ChatAnswer answer = {
      .text = JoinedText(At(message, {"content"})),
      .truncated = finish == "length",
      .refusal = finish == "content_filter" ? kFiltered : TextAt(message, {"refusal"})};
  const json& calls = At(message, {"tool_calls"});
  if (!calls.is_array() || calls.empty()) return answer;
  for (const json& call : calls) {
    const json& arguments = At(call, {"function", "arguments"});
    answer.calls.push_back(
        {TextAt(call, {"id"}), TextAt(call, {"function", "name"}),
         arguments.is_string() ? arguments.get<std::string>() : arguments.dump()});
  }
  json turn = {{"role", "assistant"}, {"content", At(message, {"content"})}, {"tool_calls", calls}};
  for (const char* key : {"reasoning_content", "reasoning_details"}) {
    if (!At(message, {key}).is_null()) turn[key] = message[key];
  }
  answer.turn.verbatim = turn.dump();
  return answer;
}

}  // namespace

const Dialect kChatApi = {"/chat/completions", WriteChat, CountChat, ReadChat};

}  // namespace coppice
