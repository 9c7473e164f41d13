#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "base/json.h"
#include "base/limits.h"
#include "base/text.h"
#include "client/worker/generators/generators.h"
#include "client/worker/models/provider.h"

namespace coppice {
namespace {

using nlohmann::json;

// A paid answer waits meanwhile, and does without if need be.
constexpr absl::Duration kTimeout = absl::Seconds(30);

absl::Status Embed(const v1::Embedder& embedder, const Endpoint& endpoint,
                   const std::stop_token& stop, v1::ReportResultRequest& report) {
  v1::Model model;
  model.set_api_key_env(embedder.api_key_env());
  ASSIGN_OR_RETURN(
      const Provider provider,
      Provider::Find(model, embedder.api_base().empty() ? endpoint.api_base : embedder.api_base(),
                     "/embeddings"));
  const std::string input = HeadAndTail(report.proposal().content(), kMaxEmbeddedBytes);
  const auto response =
      provider.Post(Dump({{"model", embedder.name()}, {"input", input}}), kTimeout, stop);
  if (!response.ok()) return absl::UnavailableError(provider.Blame(response.status().message()));
  const json body = ParseJson(response->body).value_or(json());
  const auto at = [&](const char* path) {
    return body.contains(json::json_pointer(path)) ? body.at(json::json_pointer(path)) : json();
  };
  const json numbers = at("/data/0/embedding");
  const auto is_float = [](const json& value) {
    return value.is_number() && std::abs(value.get<double>()) < 1e30;
  };
  if (response->status != 200 || !numbers.is_array() || numbers.empty() ||
      numbers.size() > kMaxEmbeddingLength ||
      !std::all_of(numbers.begin(), numbers.end(), is_float)) {
    return absl::UnavailableError(provider.Blame(absl::StrCat(
        "HTTP ", response->status, ", and no embedding: ", OneLine(ToUtf8(response->body), 400))));
  }
  for (const json& value : numbers) report.mutable_proposal()->add_embedding(value.get<float>());

  const json counted = at("/usage/prompt_tokens");
  const double tokens = counted.is_number() ? std::clamp(counted.get<double>(), 0.0, 1e10)
                                            : static_cast<double>(input.size()) / 3;
  v1::Usage& usage = *report.mutable_usage();
  usage.set_input_tokens(usage.input_tokens() + static_cast<int64_t>(tokens));
  usage.set_cost_usd(usage.cost_usd() + tokens * embedder.input_price() / 1e6);
  if (!counted.is_number()) usage.set_estimated(true);
  return absl::OkStatus();
}

}  // namespace

void AddEmbedding(const v1::Brief& brief, const Endpoint& endpoint, const std::stop_token& stop,
                  v1::ReportResultRequest& report) {
  if (!brief.has_embedder() || report.proposal().content().empty() ||
      report.proposal().has_failure())
    return;
  report.mutable_proposal()->set_embedding_error(
      MessageOf(Embed(brief.embedder(), endpoint, stop, report)));
}

}  // namespace coppice
