// OpenAI's Responses API.

#include <algorithm>

#include "base/text.h"
#include "client/worker/models/dialect.h"

namespace coppice {
namespace {

using nlohmann::json;

void WriteResponses(const v1::Model& model, const std::vector<ChatMessage>& messages,
                    const Tools& tools, Json& body) {
  Json& input = body["input"] = Json::array();
  for (const ChatMessage& message : messages) {
    if (!message.verbatim.empty()) {
      const Json items = Json::parse(message.verbatim);
      input.insert(input.end(), items.begin(), items.end());
    } else if (message.role == "tool") {
      input.push_back({{"type", "function_call_output"},
                       {"call_id", message.call_id},
                       {"output", message.text}});
    } else {
      input.push_back({{"role", message.role}, {"content", message.text}});
    }
  }
  // A strict tool may have no optional parameter.
  for (const Tool& tool : tools.list)
    body["tools"].push_back({{"type", "function"},
                             {"name", tool.name},
                             {"description", tool.description},
                             {"parameters", SchemaOf(tool)},
                             {"strict", false}});
  if (tools.withheld) body["tool_choice"] = "none";
  if (const int64_t limit = std::max(model.max_tokens(), model.max_completion_tokens()); limit > 0)
    body["max_output_tokens"] = limit;
  if (!model.reasoning_effort().empty()) body["reasoning"]["effort"] = model.reasoning_effort();
}

TokenCounts CountResponses(const json& usage) {
  return {CountAt(usage, {"input_tokens"}), CountAt(usage, {"output_tokens"}),
          CountAt(usage, {"input_tokens_details", "cached_tokens"}),
          CountAt(usage, {"input_tokens_details", "cache_write_tokens"}),
          CountAt(usage, {"output_tokens_details", "reasoning_tokens"})};
}

std::optional<ChatAnswer> ReadResponses(const json& body) {
  const json& output = At(body, {"output"});
  const std::string status = TextAt(body, {"status"});
  if (!output.is_array() || !IsOneOf(status, {"", "completed", "incomplete"})) return std::nullopt;
  const bool filtered = TextAt(body, {"incomplete_details", "reason"}) == "content_filter";
  ChatAnswer answer = {.truncated = status == "incomplete" && !filtered,
                       .refusal = filtered ? kFiltered : ""};
  for (const json& item : output) {
    const std::string type = TextAt(item, {"type"});
    if (type == "function_call")
      answer.calls.push_back(
          {TextAt(item, {"call_id"}), TextAt(item, {"name"}), TextAt(item, {"arguments"})});
    if (type != "message") continue;
    answer.text += (answer.text.empty() ? "" : "\n\n") + JoinedText(At(item, {"content"}));
    answer.refusal += TextAt(item, {"content", "refusal"});
  }
  // With its reasoning, which the model goes on from.
  if (!answer.calls.empty()) answer.turn.verbatim = output.dump();
  return answer;
}

}  // namespace

const Dialect kResponsesApi = {"/responses", WriteResponses, CountResponses, ReadResponses};

}  // namespace coppice
