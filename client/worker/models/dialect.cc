#include "client/worker/models/dialect.h"

#include <algorithm>

#include "base/text.h"

namespace coppice {

using nlohmann::json;

const json& At(const json& value, std::initializer_list<const char*> keys) {
  static const json kNull;
  const json* at = &value;
  for (const char* key : keys) {
    if (at->is_array() && !at->empty()) at = &at->front();
    if (!at->is_object() || !at->contains(key)) return kNull;
    at = &(*at)[key];
  }
  return *at;
}

std::string TextAt(const json& value, std::initializer_list<const char*> keys) {
  const json& found = At(value, keys);
  return found.is_string() ? found.get<std::string>() : "";
}

int64_t CountAt(const json& value, std::initializer_list<const char*> keys) {
  const json& found = At(value, keys);
  return found.is_number() ? static_cast<int64_t>(std::clamp(found.get<double>(), 0.0, 1e10)) : 0;
}

std::string JoinedText(const json& content) {
  if (!content.is_array()) return TextAt(content, {});
  std::string text;
  for (const json& part : content) {
    if (IsOneOf(TextAt(part, {"type"}), {"", "text", "output_text"}))
      text += TextAt(part, {"text"});
  }
  return text;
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

Json CachedBlocks(const ChatMessage& message) {
  const std::string stable(Head(message.text, message.stable_bytes));
  Json blocks = Json::array();
  if (!stable.empty())
    blocks.push_back(
        {{"type", "text"}, {"text", stable}, {"cache_control", {{"type", "ephemeral"}}}});
  if (stable.size() < message.text.size())
    blocks.push_back({{"type", "text"}, {"text", message.text.substr(stable.size())}});
  return blocks;
}

}  // namespace coppice
