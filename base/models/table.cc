#include "base/models/table.h"

#include <algorithm>
#include <deque>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "re2/re2.h"

namespace coppice {
namespace {

// Sorted by key, then by day, then by size.
struct RateRow {
  // The provider, a space, and the model.
  std::string_view key;
  // It holds from so many days after 1970, for prompts above so many tokens.
  int64_t first_day;
  int64_t above_tokens;
  Rates rates;
};

struct AbilityRow {
  std::string_view name;
  Abilities abilities;
};

struct HostRow {
  const char* provider;
  const char* url_pattern;
};

#include "model_table.inc"

// A snapshot, as `-2026-03-17`, `-20260317` or `@20260317`, is like its model unless it is listed.
std::string WithoutSnapshot(std::string name) {
  static const LazyRE2 kSnapshot = {R"([-@](20\d\d-?\d\d-?\d\d(-v\d:\d)?|default)$)"};
  RE2::Replace(&name, *kSnapshot, "");
  return name;
}

const char* ProviderAt(const std::string& url) {
  static const auto* const kPatterns = [] {
    auto* patterns = new std::deque<RE2>;
    for (const HostRow& row : kHostRows) patterns->emplace_back(absl::StrCat("^", row.url_pattern));
    return patterns;
  }();
  const auto found = std::ranges::find_if(
      *kPatterns, [&](const RE2& pattern) { return RE2::PartialMatch(url, pattern); });
  return found == kPatterns->end() ? nullptr : kHostRows[found - kPatterns->begin()].provider;
}

// Those whose prices may apply, in order. An unknown server that has a maker's model is taken for a
// gateway to that maker.
std::vector<const char*> SellersOf(const v1::Model& model) {
  if (const char* host = model.api_base().empty() ? nullptr : ProviderAt(model.api_base()))
    return {host};
  switch (model.provider()) {
    case v1::PROVIDER_GEMINI:
    case v1::PROVIDER_VERTEX:
      return {"google"};
    case v1::PROVIDER_OPENROUTER:
      return {"openrouter"};
    case v1::PROVIDER_AZURE:
      return {"azure"};
    case v1::PROVIDER_BEDROCK:
      return {"aws"};
    case v1::PROVIDER_OLLAMA:
      return {};
    default:
      return {"openai", "anthropic", "google"};
  }
}

std::optional<Rates> RatesUnder(const std::string& key, absl::Time time, int64_t input_tokens) {
  const int64_t day = (time - absl::UnixEpoch()) / absl::Hours(24);
  std::optional<Rates> rates;
  for (const RateRow& row :
       std::ranges::equal_range(kRateRows, std::string_view(key), {}, &RateRow::key)) {
    if (!rates ||
        (row.first_day <= day && (row.above_tokens == 0 || input_tokens > row.above_tokens)))
      rates = row.rates;
  }
  return rates;
}

}  // namespace

std::optional<Rates> ListedRates(const v1::Model& model, absl::Time time, int64_t input_tokens) {
  std::string name = absl::AsciiStrToLower(model.name());
  if (model.provider() == v1::PROVIDER_VERTEX) name.erase(0, name.rfind('/') + 1);
  const std::string general = WithoutSnapshot(name);
  for (const char* seller : SellersOf(model)) {
    for (const std::string& each : {name, general}) {
      if (const auto rates = RatesUnder(absl::StrCat(seller, " ", each), time, input_tokens))
        return rates;
    }
  }
  return std::nullopt;
}

Abilities AbilitiesOf(const std::string& name) {
  // As `anthropic/` at a router, and as `us.anthropic.` at Bedrock.
  static const LazyRE2 kMaker = {R"(^(.*/|(\w+\.)?(anthropic|openai)\.))"};
  static const LazyRE2 kNumberedByOpenAi = {R"(^gpt-\d)"};
  std::string bare = absl::AsciiStrToLower(name);
  RE2::Replace(&bare, *kMaker, "");
  // Routers write Claude's versions with a point.
  for (const std::string& each :
       {bare, WithoutSnapshot(bare), absl::StrReplaceAll(bare, {{".", "-"}})}) {
    const auto found =
        std::ranges::equal_range(kAbilityRows, std::string_view(each), {}, &AbilityRow::name);
    if (!found.empty()) return found.front().abilities;
  }
  if (!RE2::PartialMatch(bare, *kNumberedByOpenAi)) return {};
  return {.by_openai = true, .reasons = true, .takes_sampling = false, .needs_cache_marks = true};
}

const char* TableSource() { return kTableSource; }
const char* TableDate() { return kTableDate; }

}  // namespace coppice
