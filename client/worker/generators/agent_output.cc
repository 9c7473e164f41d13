#include "client/worker/generators/agent_output.h"

#include "absl/strings/ascii.h"
#include "base/models/prices.h"
#include "base/problem/recipes.h"
#include "base/text.h"
#include "base/times.h"
#include "base/usage.h"
#include "client/worker/models/dialect.h"
#include "re2/re2.h"

namespace coppice {
namespace {

using nlohmann::json;

constexpr size_t kLastWordsBytes = 1000;
constexpr size_t kLongestLimitMessage = 300;
constexpr size_t kMostLinesOfLimitMessage = 3;

// The one value that follows whatever else was printed, from the start of a line to the end.
json LastJsonIn(absl::string_view text) {
  const size_t start = text.rfind("\n{");
  const auto whole = ParseJson(text);
  if (whole.ok() || start == absl::string_view::npos) return whole.value_or(json());
  return ParseJson(text.substr(start)).value_or(json());
}

// `modelUsage` holds the calls of every model, which `usage` does not.
v1::Usage UsageOfClaude(const json& result) {
  TokenCounts counts;
  for (const json& model : At(result, {"modelUsage"})) {
    counts.cache_read += CountAt(model, {"cacheReadInputTokens"});
    counts.input += CountAt(model, {"inputTokens"}) + CountAt(model, {"cacheReadInputTokens"}) +
                    CountAt(model, {"cacheCreationInputTokens"});
    counts.output += CountAt(model, {"outputTokens"});
    counts.reasoning += CountAt(model, {"thinkingTokens"});
  }
  if (counts.input == 0) counts = kMessagesApi.count(At(result, {"usage"}));
  v1::Usage usage = Priced({}, counts, Now());
  usage.set_cost_usd(AmountAt(result, {"total_cost_usd"}));
  return usage;
}

// Its result, or a list of messages that ends in that.
std::optional<AgentOutput> ReadClaude(const ProcessOutcome& outcome) {
  json messages = LastJsonIn(outcome.out);
  if (!messages.is_array()) messages = json::array({messages});
  if (messages.empty() || TextAt(messages.back(), {"type"}) != "result") return std::nullopt;
  const json& result = messages.back();
  AgentOutput output = {.words = TextAt(result, {"result"}), .usage = UsageOfClaude(result)};
  if (At(result, {"is_error"}) != true) return output;
  output.error = std::exchange(output.words, "");
  for (const json& error : At(result, {"errors"})) output.error += TextAt(error, {});
  if (TextAt(result, {"subtype"}) != "error_max_budget_usd") return output;
  for (const json& message : messages) {
    if (TextAt(message, {"type"}) == "assistant")
      output.words += JoinedText(At(message, {"message", "content"}));
  }
  return output;
}

// One event on each line.
std::optional<AgentOutput> ReadCodex(const v1::Model& model, const ProcessOutcome& outcome) {
  std::optional<AgentOutput> output;
  for (const absl::string_view line : Lines(outcome.out)) {
    const json event = ParseJson(line).value_or(json());
    const std::string type = TextAt(event, {"type"});
    if (type.empty()) continue;
    if (!output) output.emplace();
    if (type == "item.completed" && TextAt(event, {"item", "type"}) == "agent_message")
      output->words = TextAt(event, {"item", "text"});
    if (type == "error") output->error = TextAt(event, {"message"});
    if (type == "turn.failed") output->error = TextAt(event, {"error", "message"});
    if (type != "turn.completed") continue;
    output->error.clear();
    const json& usage = At(event, {"usage"});
    AddUsage(output->usage,
             PricedInSum(model,
                         {CountAt(usage, {"input_tokens"}), CountAt(usage, {"output_tokens"}),
                          CountAt(usage, {"cached_input_tokens"}),
                          CountAt(usage, {"cache_write_input_tokens"}),
                          CountAt(usage, {"reasoning_output_tokens"})},
                         Now()));
  }
  return output;
}

// It prints a failure among its errors.
std::optional<AgentOutput> ReadGemini(const ProcessOutcome& outcome) {
  json result = LastJsonIn(outcome.out);
  if (!result.is_object()) result = LastJsonIn(outcome.err);
  if (!result.contains("response") && !result.contains("error")) return std::nullopt;
  AgentOutput output = {.words = TextAt(result, {"response"}),
                        .error = TextAt(result, {"error", "message"})};
  for (const auto& each : At(result, {"stats", "models"}).items()) {
    v1::Model model;
    model.set_name(each.key());
    output.unpriced = output.unpriced || !HasPrice(model);
    const json& tokens = At(each.value(), {"tokens"});
    const int64_t thoughts = CountAt(tokens, {"thoughts"});
    AddUsage(output.usage,
             PricedInSum(model,
                         {.input = CountAt(tokens, {"prompt"}) + CountAt(tokens, {"tool"}),
                          .output = CountAt(tokens, {"candidates"}) + thoughts,
                          .cache_read = CountAt(tokens, {"cached"}),
                          .reasoning = thoughts},
                         Now()));
  }
  return output;
}

// The line that tells of a limit. Of a command that failed, a looser wording is believed.
std::optional<std::string> LimitIn(absl::string_view text, bool failed) {
  static const LazyRE2 kSure = {
      R"((?im)^(.*(?:(?:^\W*|error: |(?:usage|rate|weekly|hour|session|spend|opus|sonnet) ))"
      R"(limit (?:has been |was |is )?(?:reached|exceeded)|)"
      R"(you.{1,3}ve (?:hit|reached) your (?:.{0,20}(?:usage|rate|weekly|hour|session|spend|opus|sonnet) )?limit|)"
      R"(exhausted your .{0,20}(?:quota|capacity)|exceeded your current quota|insufficient_quota|)"
      R"(credit balance is too low|out of extra usage).*)$)"};
  static const LazyRE2 kLikely = {
      R"((?im)^(.*(?:you.{1,3}ve (?:hit|reached) your .{0,40}(?:limit|budget)|)"
      R"((?:daily|monthly|plan) limit|quota exceeded|out of (?:usage|credits)).*)$)"};
  std::string line;
  const re2::StringPiece piece(text.data(), text.size());
  if (!RE2::PartialMatch(piece, *kSure, &line) &&
      !(failed && RE2::PartialMatch(piece, *kLikely, &line)))
    return std::nullopt;
  return OneLine(line, kLongestLimitMessage);
}

}  // namespace

AgentOutput ReadAgentOutput(const v1::Generator& generator, const ProcessOutcome& outcome) {
  const AgentFormat format = FormatOf(generator);
  const std::optional<AgentOutput> read = format == AgentFormat::kClaude ? ReadClaude(outcome)
                                          : format == AgentFormat::kCodex
                                              ? ReadCodex(BilledModelOf(generator), outcome)
                                          : format == AgentFormat::kGemini ? ReadGemini(outcome)
                                                                           : std::nullopt;
  AgentOutput output = read.value_or(AgentOutput{.words = outcome.out});
  // An answer may well speak of limits. So only a failure's last words count, or a few that no
  // model is known to have written.
  const absl::string_view bare = absl::StripAsciiWhitespace(output.words);
  if (!output.error.empty()) {
    output.limit = LimitIn(output.error, true);
  } else if (!outcome.Succeeded()) {
    output.limit = LimitIn(
        absl::StrCat(Tail(bare, kLastWordsBytes), "\n", Tail(outcome.err, kLastWordsBytes)), true);
  } else if (output.usage.output_tokens() == 0 && bare.size() <= kLongestLimitMessage &&
             Lines(bare).size() <= kMostLinesOfLimitMessage) {
    output.limit = LimitIn(bare, false);
  }
  return output;
}

}  // namespace coppice
