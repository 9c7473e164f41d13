#include "server/policies/bandit.h"

#include <algorithm>

#include "absl/random/beta_distribution.h"
#include "base/usage.h"

namespace coppice {
namespace {

constexpr double kKept = 0.995;
constexpr int kAnswersInMeans = 50;
// Even a free call uses up a candidate and a verification. As a share of the dearest one's cost.
constexpr double kLeastCost = 0.05;

}  // namespace

void Bandit::Observe(const v1::Candidate& candidate) {
  if (candidate.origin() != v1::ORIGIN_GENERATED) return;
  for (auto& [name, arm] : arms_) {
    arm.calls *= kKept;
    arm.gains *= kKept;
  }
  Arm& arm = arms_[candidate.expansion().generator()];
  const v1::Usage& usage = candidate.usage();
  arm.calls += 1;
  arm.gains += candidate.gained() ? 1 : 0;
  arm.answers = std::min(arm.answers + 1, kAnswersInMeans);
  arm.cost_usd += (usage.cost_usd() - arm.cost_usd) / arm.answers;
  arm.tokens += (static_cast<double>(Tokens(usage)) - arm.tokens) / arm.answers;
}

const v1::Generator& Bandit::Choose(std::span<const v1::Generator* const> choices,
                                    absl::BitGenRef random) const {
  Arm all;
  bool unpriced = false;
  for (const v1::Generator* generator : choices) {
    const Arm arm = ArmOf(*generator);
    unpriced =
        unpriced || (arm.tokens > 0 && arm.cost_usd == 0 && !generator->model().has_input_price());
    all = {all.calls + arm.calls, all.gains + arm.gains, std::max(all.cost_usd, arm.cost_usd),
           std::max(all.tokens, arm.tokens)};
  }
  // The prior is one gain, at the rate of all arms together.
  const double prior_losses = (all.calls - all.gains + 1) / (all.gains + 1);
  const v1::Generator* chosen = choices.front();
  double highest = -1;
  for (const v1::Generator* generator : choices) {
    const Arm arm = ArmOf(*generator);
    const double cost = all.cost_usd > 0 && !unpriced ? arm.cost_usd / all.cost_usd
                        : all.tokens > 0              ? arm.tokens / all.tokens
                                                      : 0;
    const double value = generator->weight() *
                         absl::beta_distribution<double>(
                             1 + arm.gains, prior_losses + arm.calls - arm.gains)(random) /
                         (kLeastCost + cost);
    if (value <= highest) continue;
    highest = value;
    chosen = generator;
  }
  return *chosen;
}

Bandit::Arm Bandit::ArmOf(const v1::Generator& generator) const {
  const auto found = arms_.find(generator.name());
  return found == arms_.end() ? Arm() : found->second;
}

}  // namespace coppice
