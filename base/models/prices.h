#pragma once

#include <optional>
#include <string>

#include "base/models/table.h"
#include "coppice/v1/search_settings.pb.h"
#include "coppice/v1/usage.pb.h"

// What a model's tokens cost. The daemon reserves and the workers bill by these same functions.
namespace coppice {

struct TokenCounts {
  // With those that were read from a cache or written to it, and with the reasoning.
  int64_t input = 0;
  int64_t output = 0;
  int64_t cache_read = 0;
  int64_t cache_written = 0;
  int64_t reasoning = 0;
};

// The model's own prices, or else the table's. Nothing if neither has any.
std::optional<Rates> RatesOf(const v1::Model& model, absl::Time time, int64_t input_tokens = 0);
bool HasPrice(const v1::Model& model);

// With no known price, the cost is 0.
v1::Usage Priced(const v1::Model& model, const TokenCounts& counts, absl::Time time);
// The same for the sum of many calls, whose size says nothing of a prompt's.
v1::Usage PricedInSum(const v1::Model& model, const TokenCounts& counts, absl::Time time);
// The most that a call of so many tokens can cost, whatever a cache does.
v1::Usage WorstCase(const v1::Model& model, int64_t input_tokens, int64_t output_tokens,
                    absl::Time time);

// The model that stands for an embedder in these functions.
v1::Model AsModel(const v1::Embedder& embedder);

v1::Price PriceOf(const v1::Model& model, absl::Time time);
// As "`m`: $2 in, $10 out, ... per million tokens, from genai-prices 0.4.2 of 2026-12-28".
std::string PriceText(const v1::Price& price);

}  // namespace coppice
