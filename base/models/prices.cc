#include "base/models/prices.h"

#include <algorithm>

#include "absl/strings/str_format.h"

namespace coppice {
namespace {

// Only providers that charge for a cache write report one, and these all ask a quarter more.
constexpr double kUsualCacheWrite = 1.25;
constexpr double kAnthropicCacheRead = 0.1;

double CostOf(int64_t tokens, double rate) { return static_cast<double>(tokens) * rate / 1e6; }

Rates OwnRates(const v1::Model& model) {
  const double input = model.input_price();
  return {input, model.output_price(),
          input * (model.provider() == v1::PROVIDER_ANTHROPIC ? kAnthropicCacheRead : 1),
          input * kUsualCacheWrite};
}

v1::Usage AtRates(const Rates& rates, const TokenCounts& counts) {
  const int64_t read = std::min(counts.cache_read, counts.input);
  const int64_t written = std::min(counts.cache_written, counts.input - read);
  v1::Usage usage;
  usage.set_input_tokens(counts.input);
  usage.set_output_tokens(counts.output);
  usage.set_cached_tokens(read);
  usage.set_reasoning_tokens(std::min(counts.reasoning, counts.output));
  usage.set_cost_usd(CostOf(counts.input - read - written, rates.input) +
                     CostOf(read, rates.cache_read) + CostOf(written, rates.cache_write) +
                     CostOf(counts.output, rates.output));
  return usage;
}

}  // namespace

std::optional<Rates> RatesOf(const v1::Model& model, absl::Time time, int64_t input_tokens) {
  std::optional<Rates> rates =
      model.has_input_price() ? OwnRates(model) : ListedRates(model, time, input_tokens);
  if (rates && model.has_cached_input_price()) rates->cache_read = model.cached_input_price();
  if (rates && model.has_cache_write_price()) rates->cache_write = model.cache_write_price();
  return rates;
}

bool HasPrice(const v1::Model& model) { return RatesOf(model, absl::UnixEpoch()).has_value(); }

v1::Usage Priced(const v1::Model& model, const TokenCounts& counts, absl::Time time) {
  return AtRates(RatesOf(model, time, counts.input).value_or(Rates()), counts);
}

v1::Usage PricedInSum(const v1::Model& model, const TokenCounts& counts, absl::Time time) {
  return AtRates(RatesOf(model, time).value_or(Rates()), counts);
}

v1::Usage WorstCase(const v1::Model& model, int64_t input_tokens, int64_t output_tokens,
                    absl::Time time) {
  const Rates rates = RatesOf(model, time, input_tokens).value_or(Rates());
  v1::Usage usage;
  usage.set_input_tokens(input_tokens);
  usage.set_output_tokens(output_tokens);
  usage.set_cost_usd(CostOf(input_tokens, std::max(rates.input, rates.cache_write)) +
                     CostOf(output_tokens, rates.output));
  return usage;
}

v1::Model AsModel(const v1::Embedder& embedder) {
  v1::Model model;
  model.set_name(embedder.name());
  model.set_api_base(embedder.api_base());
  model.set_api_key_env(embedder.api_key_env());
  if (embedder.has_input_price()) model.set_input_price(embedder.input_price());
  return model;
}

v1::Price PriceOf(const v1::Model& model, absl::Time time) {
  v1::Price price;
  price.set_model(model.name());
  const std::optional<Rates> rates = RatesOf(model, time);
  if (!rates) return price;
  price.set_input(rates->input);
  price.set_output(rates->output);
  price.set_cached_input(rates->cache_read);
  price.set_cache_write(rates->cache_write);
  price.set_source(model.has_input_price() ? "problem" : TableSource());
  if (!model.has_input_price()) price.set_date(TableDate());
  return price;
}

std::string PriceText(const v1::Price& price) {
  if (!price.has_input())
    return absl::StrFormat(
        "`%s`: not known, so only a cost that its provider reports is counted. Give it "
        "`input_price` and `output_price`",
        price.model());
  return absl::StrFormat(
      "`%s`: $%g in ($%g cached, $%g to write), $%g out, per million tokens; from %s",
      price.model(), price.input(), price.cached_input(), price.cache_write(), price.output(),
      price.date().empty() ? "the problem" : price.source() + " of " + price.date());
}

}  // namespace coppice
