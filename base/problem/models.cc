#include "base/problem/models.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/enums.h"
#include "base/models/prices.h"
#include "base/problem/recipes.h"
#include "base/problem/selectors.h"

namespace coppice {
namespace {

// Every Claude that is still served takes this many.
constexpr int64_t kUsualMessagesTokens = 64'000;
// Some models list their whole context, which a request cannot have beside its prompt.
constexpr int64_t kMostDefaultTokens = 128'000;

}  // namespace

void FillModelDefaults(v1::Model& model) {
  const std::pair<std::string, std::string> parts =
      absl::StrSplit(model.name(), absl::MaxSplits(':', 1));
  const auto provider = ParseEnum(v1::Provider_descriptor(), parts.first);
  if (provider && !parts.second.empty() && model.provider() == v1::PROVIDER_UNSPECIFIED) {
    model.set_provider(static_cast<v1::Provider>(*provider));
    model.set_name(parts.second);
  }
}

bool SpeaksMessages(const v1::Model& model) {
  if (model.api() != v1::MODEL_API_UNSPECIFIED) return model.api() == v1::MODEL_API_MESSAGES;
  const bool cloud =
      model.provider() == v1::PROVIDER_BEDROCK || model.provider() == v1::PROVIDER_VERTEX;
  return model.provider() == v1::PROVIDER_ANTHROPIC ||
         (cloud && absl::StrContains(model.name(), "claude"));
}

int64_t OwnOutputLimit(const v1::Model& model) {
  return std::max(model.max_tokens(), model.max_completion_tokens());
}

int64_t OutputLimit(const v1::Model& model) {
  if (OwnOutputLimit(model) > 0) return OwnOutputLimit(model);
  const int64_t listed = AbilitiesOf(model.name()).max_output_tokens;
  if (listed > 0) return std::min(listed, kMostDefaultTokens);
  return SpeaksMessages(model) ? kUsualMessagesTokens : 0;
}

std::vector<v1::Model> ModelsOf(const v1::Problem& problem) {
  std::vector<v1::Model> models;
  for (const v1::Generator& generator : problem.generators())
    models.push_back(generator.has_model() ? generator.model() : BilledModelOf(generator));
  v1::Problem judged;
  *judged.mutable_stages() = problem.stages();
  *judged.mutable_selection() = problem.selection();
  *judged.mutable_memory() = problem.memory();
  for (const v1::Model* model : JudgeModels(judged)) models.push_back(*model);
  models.push_back(AsModel(problem.search().proximity().embeddings()));
  std::erase_if(models, [](const v1::Model& model) { return model.name().empty(); });
  return models;
}

std::vector<v1::Price> PricesOf(const v1::Problem& problem, absl::Time time) {
  std::vector<v1::Price> prices;
  std::set<std::string> seen;
  for (const v1::Model& model : ModelsOf(problem)) {
    v1::Price price = PriceOf(model, time);
    if (seen.insert(price.SerializeAsString()).second) prices.push_back(std::move(price));
  }
  return prices;
}

}  // namespace coppice
