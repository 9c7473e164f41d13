#include "base/models/prices.h"

#include "absl/time/civil_time.h"
#include "tests/support.h"

namespace coppice {
namespace {

absl::Time Noon(int year, int month, int day) {
  return absl::FromCivil(absl::CivilHour(year, month, day, 12), absl::UTCTimeZone());
}

double InputRate(const std::string& model, absl::Time time = Noon(2026, 12, 31), int64_t size = 0) {
  return RatesOf(Proto<v1::Model>(model), time, size).value_or(Rates{-1}).input;
}

TEST(Prices, FollowTheSellerTheDayAndThePromptsSize) {
  EXPECT_EQ(InputRate("name: 'claude-sonnet-5-5' provider: PROVIDER_ANTHROPIC"), 2);
  EXPECT_EQ(InputRate("name: 'anthropic.claude-sonnet-5-5' provider: PROVIDER_BEDROCK"), 2.2);
  EXPECT_EQ(InputRate("name: 'claude-sonnet-5-5@20270101' provider: PROVIDER_VERTEX"), 2);
  EXPECT_EQ(InputRate("name: 'gemini-3.8-flash'"), 0.75);
  EXPECT_EQ(InputRate("name: 'gemini-3.8-flash'", Noon(2027, 1, 1)), 1.5);
  EXPECT_EQ(InputRate("name: 'GPT-6-Luna'", Noon(2027, 1, 1), 272'000), 0.1);
  EXPECT_EQ(InputRate("name: 'gpt-6-luna'", Noon(2027, 1, 1), 272'001), 0.2);
  EXPECT_GT(InputRate("name: 'deepseek-chat' api_base: 'https://api.deepseek.com'"), 0);
  EXPECT_EQ(InputRate("name: 'deepseek-chat' api_base: 'http://127.0.0.1:8000/v1'"), -1);
  EXPECT_EQ(InputRate("name: 'gpt-6-luna' provider: PROVIDER_OLLAMA"), -1);
  EXPECT_EQ(InputRate("name: 'gpt-6-luna' input_price: 0 output_price: 0"), 0);
}

TEST(Prices, ACacheWriteCostsMoreThanPlainInput) {
  const TokenCounts written = {.input = 100'000, .cache_written = 100'000};
  const auto cost = [&](const char* model) {
    return Priced(Proto<v1::Model>(model), written, Noon(2026, 12, 31)).cost_usd();
  };
  EXPECT_DOUBLE_EQ(cost("name: 'gpt-6-sol'"), 0.25);
  EXPECT_DOUBLE_EQ(cost("name: 'm' input_price: 4"), 0.5);
  EXPECT_DOUBLE_EQ(cost("name: 'm' input_price: 4 cache_write_price: 8"), 0.8);
}

TEST(Abilities, AreKnownUnderEachProvidersSpelling) {
  for (const char* name : {"claude-sonnet-5-5", "anthropic/claude-sonnet-5.5",
                           "us.anthropic.claude-sonnet-5-5", "claude-sonnet-5-5@20270101"})
    EXPECT_EQ(AbilitiesOf(name).max_output_tokens, 128'000) << name;
  for (const char* name : {"gpt-6-luna", "openai.gpt-6-sol", "gpt-99"})
    EXPECT_TRUE(AbilitiesOf(name).reasons && !AbilitiesOf(name).takes_sampling) << name;
  EXPECT_TRUE(AbilitiesOf("Qwen/Qwen3-8B").takes_sampling);
  EXPECT_EQ(AbilitiesOf("Qwen/Qwen3-8B").max_output_tokens, 0);
}

TEST(Abilities, TheModelThatHelpNamesIsNotRetiring) {
  EXPECT_GT(AbilitiesOf(kExampleModel).max_output_tokens, 0);
  EXPECT_EQ(AbilitiesOf(kExampleModel).shutdown_date, "");
}

}  // namespace
}  // namespace coppice
