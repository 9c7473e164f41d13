#include "client/worker/models/dialect.h"

#include "base/text.h"

namespace coppice {
namespace {

using nlohmann::json;

Json MarkedParts(const ChatMessage& message, const char* type, const Json& mark) {
  const std::string stable(Head(message.text, message.stable_bytes));
  Json parts = Json::array();
  if (!stable.empty()) {
    parts.push_back({{"type", type}, {"text", stable}});
    parts.back().update(mark);
  }
  if (stable.size() < message.text.size())
    parts.push_back({{"type", type}, {"text", message.text.substr(stable.size())}});
  return parts;
}

}  // namespace

std::string JoinedText(const json& content) {
  if (!content.is_array()) return TextAt(content, {});
  std::string text;
  for (const json& part : content) {
    if (IsOneOf(TextAt(part, {"type"}), {"", "text", "output_text"}))
      text += TextAt(part, {"text"});
  }
  return text;
}

void Accumulate(const json& piece, std::initializer_list<absl::string_view> growing, json& sum) {
  if (!piece.is_object()) return;
  if (!sum.is_object()) sum = json::object();
  for (const auto& [key, value] : piece.get_ref<const json::object_t&>()) {
    if (value.is_null()) continue;
    json& kept = sum[key];
    if (value.is_string() && kept.is_string() && IsOneOf(key, growing)) {
      kept.get_ref<std::string&>() += value.get_ref<const std::string&>();
    } else if (kept.is_null() || value != "") {
      kept = value;
    }
  }
}

Json SchemaOf(const Tool& tool) {
  Json schema = {{"type", "object"}, {"properties", Json::object()}, {"required", Json::array()}};
  for (const Tool::Parameter& parameter : tool.parameters) {
    schema["properties"][parameter.name] = {{"type", parameter.type},
                                            {"description", parameter.description}};
    if (parameter.required) schema["required"].push_back(parameter.name);
  }
  return schema;
}

Json PartsForAnthropicCache(const ChatMessage& message) {
  return MarkedParts(message, "text", {{"cache_control", {{"type", "ephemeral"}}}});
}

Json PartsForOpenAiCache(const ChatMessage& message, const char* type) {
  return MarkedParts(message, type, {{"prompt_cache_breakpoint", {{"mode", "explicit"}}}});
}

void CacheOnlyWhatIsMarked(const ChatRequest& request, Json& body) {
  if (request.tools.list.empty()) body["prompt_cache_options"]["mode"] = "explicit";
}

}  // namespace coppice
