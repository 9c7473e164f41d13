#include "base/problem/checker.h"

#include "base/json.h"
#include "base/models/prices.h"
#include "nlohmann/json.hpp"
#include "re2/re2.h"

namespace coppice {

void Checker::CheckModel(const v1::Model& model, const std::string& path) {
  Require(!model.name().empty(), path, "needs a model: name one here, or pass --model");
  Require(IsAmount(model.input_price()) && IsAmount(model.output_price()) &&
              IsAmount(model.cached_input_price()) && IsAmount(model.cache_write_price()),
          path, "a price may not be negative");
  Require(model.has_input_price() == model.has_output_price(), path,
          "needs both `input_price` and `output_price`, or neither");
  Require(!problem_.budget().has_cost_usd() || HasPrice(model), "budget.cost_usd",
          "cannot be kept, because the price of the model `", model.name(),
          "` is not known: give it `input_price` and `output_price`, in USD per million tokens");
  Require(!model.has_max_tokens() || !model.has_max_completion_tokens(), path,
          "takes `max_tokens` or `max_completion_tokens`, not both");
  const int64_t limit = model.has_max_tokens() ? model.max_tokens() : model.max_completion_tokens();
  Require((!model.has_max_tokens() && !model.has_max_completion_tokens()) ||
              (limit > 0 && limit <= 100'000'000),
          path, "its token limit must be from 1 to 100,000,000");
  Require(IsAmount(model.temperature()), path + ".temperature", "may not be negative");
  Require(IsAmount(model.top_p()), path + ".top_p", "may not be negative");
  Require(v1::Provider_IsValid(model.provider()) && v1::ModelApi_IsValid(model.api()), path,
          "its `provider` or `api` is not known");
  Require(model.max_concurrency() >= 0 && IsAmount(model.requests_per_minute()) &&
              IsAmount(model.tokens_per_minute()),
          path, "a limit may not be negative");
  Require(!model.has_idle_timeout() || IsSpan(model.idle_timeout()), path + ".idle_timeout",
          "must be above zero, and under ten years");
  CheckEndpoint(model.api_base(), model.api_key_env(), path);
  if (!model.extra_body().empty()) CheckExtraBody(model.extra_body(), path + ".extra_body");
}

// Budgets and the reading of answers rest on the fields that it may not have.
void Checker::CheckExtraBody(const std::string& text, const std::string& path) {
  Require(std::ssize(text) <= 16 * kKiB, path, "is above 16 KiB");
  const nlohmann::json body = ParseJson(text).value_or(nlohmann::json());
  Require(body.is_object(), path, "must be `key: value` pairs, or a JSON object");
  for (const char* field : {"model", "messages", "input", "stream", "n", "max_tokens",
                            "max_completion_tokens", "max_output_tokens"})
    Require(!body.contains(field), path, "may not set `", field, "`, which Coppice does itself");
}

void Checker::CheckEndpoint(const std::string& api_base, const std::string& api_key_env,
                            const std::string& path) {
  Require(RE2::FullMatch(api_base, R"(|https?://[^/@\s]+(/\S*)?)"), path + ".api_base",
          "must be an http:// or https:// URL, with no password in it");
  Require(RE2::FullMatch(api_key_env, R"(|[A-Za-z_]\w*)"), path + ".api_key_env",
          "must be the name of a variable, not the key itself");
}

}  // namespace coppice
