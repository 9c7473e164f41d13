// OpenAI's chat completions, which most other servers speak too.

#include <algorithm>

#include "client/worker/models/dialect.h"

namespace coppice {
namespace {

using nlohmann::json;

Json Describe(const v1::Model& model, const ChatMessage& message, bool openai_marks) {
  if (!message.verbatim.empty()) return Json::parse(message.verbatim);
  Json described = {{"role", message.role}, {"content", message.text}};
  if (message.role == "tool") described["tool_call_id"] = message.call_id;
  if (message.stable_bytes == 0) return described;
  // Anthropic's models cache only what is marked, also behind a router.
  if (model.provider() == v1::PROVIDER_OPENROUTER && model.name().starts_with("anthropic/"))
    described["content"] = PartsForAnthropicCache(message);
  if (openai_marks) described["content"] = PartsForOpenAiCache(message, "text");
  return described;
}

void WriteChat(const ChatRequest& request, Json& body) {
  const v1::Model& model = request.model;
  const Tools& tools = request.tools;
  const Abilities abilities = AbilitiesOf(model.name());
  const bool marks = request.first_party && abilities.needs_cache_marks;
  body["messages"] = Json::array();
  for (const ChatMessage& message : request.messages)
    body["messages"].push_back(Describe(model, message, marks));
  if (marks) CacheOnlyWhatIsMarked(request, body);
  for (const Tool& tool : tools.list)
    body["tools"].push_back({{"type", "function"},
                             {"function",
                              {{"name", tool.name},
                               {"description", tool.description},
                               {"parameters", SchemaOf(tool)}}}});
  if (tools.withheld) body["tool_choice"] = "none";
  const bool newer_name =
      model.has_max_completion_tokens() || (!model.has_max_tokens() && abilities.by_openai);
  if (request.limit > 0) body[newer_name ? "max_completion_tokens" : "max_tokens"] = request.limit;
  if (request.stream) body["stream_options"]["include_usage"] = true;
  if (!model.reasoning_effort().empty()) body["reasoning_effort"] = model.reasoning_effort();
}

// A piece with a new id starts a call, since Gemini gives all of its calls one index, or none.
void FoldToolCall(json piece, json& calls) {
  if (!piece.is_object()) return;
  const std::string id = TextAt(piece, {"id"});
  const auto same = std::find_if(calls.rbegin(), calls.rend(), [&](const json& call) {
    return id.empty()
               ? At(piece, {"index"}).is_null() || At(call, {"index"}) == At(piece, {"index"})
               : TextAt(call, {"id"}) == id;
  });
  json& call = same != calls.rend() ? *same : calls.emplace_back(json{{"type", "function"}});
  Accumulate(At(piece, {"function"}), {"arguments"}, call["function"]);
  piece.erase("function");
  Accumulate(piece, {}, call);
}

// OpenRouter's record of the reasoning, which an agent must send back.
void FoldReasoning(const json& piece, json& details) {
  const bool goes_on = !details.empty() && At(details.back(), {"type"}) == At(piece, {"type"}) &&
                       At(details.back(), {"index"}) == At(piece, {"index"}) &&
                       At(piece, {"data"}).is_null();
  Accumulate(piece, {"text", "summary"}, goes_on ? details.back() : details.emplace_back());
}

// The usage follows the choice's end, so only `[DONE]` is the last event.
bool FoldChat(const json& event, json& whole) {
  if (At(event, {"usage"}).is_object()) whole["usage"] = At(event, {"usage"});
  if (!At(event, {"choices", "error"}).is_null()) whole["error"] = At(event, {"choices", "error"});
  json& choice = whole["choices"][0];
  if (const std::string finish = TextAt(event, {"choices", "finish_reason"}); !finish.empty())
    choice["finish_reason"] = finish;
  // Some servers give no reason, but none sends the usage by itself before the end.
  if (At(event, {"usage"}).is_object() && At(event, {"choices"}).empty() &&
      choice.contains("message") && !choice.contains("finish_reason"))
    choice["finish_reason"] = "stop";
  json& message = choice["message"];
  json delta = At(event, {"choices", "delta"});
  if (!delta.is_object()) delta = json::object();
  if (At(delta, {"content"}).is_array()) delta["content"] = JoinedText(delta["content"]);
  for (const json& piece : At(delta, {"tool_calls"})) FoldToolCall(piece, message["tool_calls"]);
  for (const json& piece : At(delta, {"reasoning_details"}))
    FoldReasoning(piece, message["reasoning_details"]);
  delta.erase("tool_calls");
  delta.erase("reasoning_details");
  Accumulate(delta, {"content", "refusal", "reasoning", "reasoning_content"}, message);
  return false;
}

bool IsWholeChat(const json& whole) { return !At(whole, {"choices", "finish_reason"}).is_null(); }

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
  for (json& call : turn["tool_calls"]) {
    if (call.is_object()) call.erase("index");
  }
  for (const char* key : {"reasoning_content", "reasoning_details"}) {
    if (!At(message, {key}).is_null()) turn[key] = message[key];
  }
  answer.turn.verbatim = turn.dump();
  return answer;
}

}  // namespace

const Dialect kChatApi = {"/chat/completions", WriteChat, FoldChat,
                          IsWholeChat,         CountChat, ReadChat};

}  // namespace coppice
