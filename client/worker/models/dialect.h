#pragma once

#include "base/models/prices.h"
#include "client/worker/models/chat.h"
#include "client/worker/models/json_fields.h"

// What differs among the APIs, and what their files share.
namespace coppice {

struct Dialect {
  const char* route;
  // Adds all but the model's name and what every API spells alike.
  void (*write)(const ChatRequest&, Json& body);
  // Adds an event of a stream to `whole`, an object that so takes the form of an unstreamed answer.
  // Returns whether it was the last.
  bool (*fold)(const nlohmann::json& event, nlohmann::json& whole);
  // Whether the events that were folded have said why the answer ends.
  bool (*is_whole)(const nlohmann::json& whole);
  TokenCounts (*count)(const nlohmann::json& usage);
  // Nothing if the body holds no answer.
  std::optional<ChatAnswer> (*read)(const nlohmann::json& body);
};

extern const Dialect kChatApi;
extern const Dialect kResponsesApi;
extern const Dialect kMessagesApi;

inline constexpr char kFiltered[] = "the provider's content filter stopped the answer";

// A text; or the texts of a list of typed parts, without their reasoning.
std::string JoinedText(const nlohmann::json& content);

// Adds a piece of a stream to an object: the texts under the keys `growing` are appended, and other
// fields replace theirs unless they are null or empty. Does nothing unless `piece` is an object.
void Accumulate(const nlohmann::json& piece, std::initializer_list<absl::string_view> growing,
                nlohmann::json& sum);

Json SchemaOf(const Tool& tool);

// The message's text as parts of that `type`, with its stable part marked for Anthropic's cache or
// for OpenAI's.
Json PartsForAnthropicCache(const ChatMessage& message);
Json PartsForOpenAiCache(const ChatMessage& message, const char* type);
// Only marked parts are then written to OpenAI's cache. By default the whole prompt is, at a
// quarter more, though only an agent sends its end again.
void CacheOnlyWhatIsMarked(const ChatRequest& request, Json& body);

}  // namespace coppice
