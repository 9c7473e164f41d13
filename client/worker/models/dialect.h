#pragma once

#include "base/json.h"
#include "client/worker/models/chat.h"
#include "nlohmann/json.hpp"

// What differs among the APIs, and what their files share.
namespace coppice {

struct TokenCounts {
  // With those that were read from a cache or written to it, and with the reasoning.
  int64_t input = 0;
  int64_t output = 0;
  int64_t cache_read = 0;
  int64_t cache_written = 0;
  int64_t reasoning = 0;
};

struct Dialect {
  const char* route;
  // Adds all but the model's name and what every API spells alike.
  void (*write)(const v1::Model&, const std::vector<ChatMessage>&, const Tools&, Json& body);
  TokenCounts (*count)(const nlohmann::json& usage);
  // Nothing if the body holds no answer.
  std::optional<ChatAnswer> (*read)(const nlohmann::json& body);
};

extern const Dialect kChatApi;
extern const Dialect kResponsesApi;
extern const Dialect kMessagesApi;

inline constexpr char kFiltered[] = "the provider's content filter stopped the answer";

// Null for what is missing. Steps into the first item of a list, as of `choices`, and as of the
// list that Gemini wraps its errors in.
const nlohmann::json& At(const nlohmann::json& value, std::initializer_list<const char*> keys);
// These give nothing for a value of another type.
std::string TextAt(const nlohmann::json& value, std::initializer_list<const char*> keys);
int64_t CountAt(const nlohmann::json& value, std::initializer_list<const char*> keys);
// A text; or the texts of a list of typed parts, without their reasoning.
std::string JoinedText(const nlohmann::json& content);

Json SchemaOf(const Tool& tool);
// As Anthropic's text blocks, with the stable part marked for its cache.
Json CachedBlocks(const ChatMessage& message);

}  // namespace coppice
