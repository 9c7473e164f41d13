// OpenAI's Responses API.

#include "base/text.h"
#include "client/worker/models/dialect.h"

namespace coppice {
namespace {

using nlohmann::json;

void WriteResponses(const ChatRequest& request, Json& body) {
  const v1::Model& model = request.model;
  const Tools& tools = request.tools;
  const Abilities abilities = AbilitiesOf(model.name());
  Json& input = body["input"] = Json::array();
  for (const ChatMessage& message : request.messages) {
    if (!message.verbatim.empty()) {
      const Json items = Json::parse(message.verbatim);
      input.insert(input.end(), items.begin(), items.end());
    } else if (message.role == "tool") {
      input.push_back({{"type", "function_call_output"},
                       {"call_id", message.call_id},
                       {"output", message.text}});
    } else if (abilities.needs_cache_marks && message.stable_bytes > 0) {
      input.push_back(
          {{"role", message.role}, {"content", PartsForOpenAiCache(message, "input_text")}});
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
  if (abilities.needs_cache_marks) CacheOnlyWhatIsMarked(request, body);
  // The provider would keep each prompt for a month. An agent carries its reasoning itself.
  body["store"] = false;
  if (!tools.list.empty() && abilities.by_openai && abilities.reasons)
    body["include"] = {"reasoning.encrypted_content"};
  if (request.limit > 0) body["max_output_tokens"] = request.limit;
  if (!model.reasoning_effort().empty()) body["reasoning"]["effort"] = model.reasoning_effort();
}

// The last event holds the whole response, though some servers leave out the items that they have
// sent. Until then the pieces of text are kept only for an estimate, should the stream break.
bool FoldResponses(const json& event, json& whole) {
  const std::string type = TextAt(event, {"type"});
  if (type == "error") whole["error"] = event;
  if (type == "response.output_item.done") whole["output"].push_back(At(event, {"item"}));
  if (type.ends_with(".delta")) Accumulate({{"text", TextAt(event, {"delta"})}}, {"text"}, whole);
  if (!IsOneOf(type, {"response.completed", "response.incomplete", "response.failed"}))
    return false;
  json items = whole.value("output", json::array());
  whole = At(event, {"response"}).is_object() ? At(event, {"response"}) : json::object();
  whole["status"] = type.substr(type.find('.') + 1);
  if (At(whole, {"output"}).empty()) whole["output"] = std::move(items);
  return true;
}

bool IsWholeResponse(const json& whole) { return whole.contains("status"); }

TokenCounts CountResponses(const json& usage) {
  return {CountAt(usage, {"input_tokens"}), CountAt(usage, {"output_tokens"}),
          CountAt(usage, {"input_tokens_details", "cached_tokens"}),
          CountAt(usage, {"input_tokens_details", "cache_write_tokens"}),
          CountAt(usage, {"output_tokens_details", "reasoning_tokens"})};
}

std::optional<ChatAnswer> ReadResponse(const json& body) {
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

const Dialect kResponsesApi = {"/responses",    WriteResponses, FoldResponses,
                               IsWholeResponse, CountResponses, ReadResponse};

}  // namespace coppice
