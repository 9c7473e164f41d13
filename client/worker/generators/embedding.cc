#include <algorithm>

#include "base/errors.h"
#include "base/limits.h"
#include "base/models/prices.h"
#include "base/text.h"
#include "base/usage.h"
#include "client/worker/generators/generators.h"
#include "client/worker/models/json_fields.h"
#include "client/worker/models/provider.h"

namespace coppice {
namespace {

using nlohmann::json;

// A paid answer waits meanwhile, and does without if need be.
constexpr absl::Duration kTimeout = absl::Seconds(30);

absl::Status Embed(const v1::Embedder& embedder, const CallContext& context,
                   v1::ReportResultRequest& report) {
  const v1::Model model = AsModel(embedder);
  Endpoint endpoint = context.endpoint;
  if (!embedder.api_base().empty()) endpoint.api_base.clear();
  ASSIGN_OR_RETURN(const Provider provider,
                   Provider::Find(model, Provider::Use::kEmbedding, {endpoint, context.stop}));
  const std::string input = HeadAndTail(report.proposal().content(), kMaxEmbeddedBytes);
  const auto response =
      provider.Post(Dump({{"model", embedder.name()}, {"input", input}}), kTimeout, context.stop);
  if (const absl::Status status = response.ok() ? response->broken : response.status();
      !status.ok())
    return absl::UnavailableError(provider.Blame(status.message()));
  const json body = ParseJson(response->body).value_or(json());
  const json& numbers = At(body, {"data", "embedding"});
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

  const int64_t counted = CountAt(body, {"usage", "prompt_tokens"});
  v1::Usage usage = Priced(model, {counted > 0 ? counted : std::ssize(input) / 3}, Now());
  usage.set_estimated(counted == 0);
  AddUsage(*report.mutable_usage(), usage);
  return absl::OkStatus();
}

}  // namespace

void AddEmbedding(const v1::Brief& brief, const CallContext& context,
                  v1::ReportResultRequest& report) {
  if (!brief.has_embedder() || report.proposal().content().empty() ||
      report.proposal().has_failure())
    return;
  report.mutable_proposal()->set_embedding_error(
      MessageOf(Embed(brief.embedder(), context, report)));
}

}  // namespace coppice
