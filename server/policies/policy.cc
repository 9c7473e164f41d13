#include "server/policies/policy.h"

#include <algorithm>
#include <map>

#include "absl/random/distributions.h"

namespace coppice {
namespace {

constexpr int kShortlistLength = 10;

const std::map<std::string, std::unique_ptr<Policy> (*)(const Setup&)> kPolicies = {
    {"ab_mcts", MakeAbMcts},   {"auto", MakeAuto},       {"best_of_n", MakeBestOfN},
    {"flat_ucb", MakeFlatUcb}, {"islands", MakeIslands}, {"map_elites", MakeMapElites},
    {"pareto", MakePareto},    {"puct", MakePuct},       {"refine", MakeRefine},
};

}  // namespace

std::vector<std::string> PolicyNames() {
  std::vector<std::string> names;
  names.reserve(kPolicies.size());
  for (const auto& [name, make] : kPolicies) names.push_back(name);
  return names;
}

std::unique_ptr<Policy> MakePolicy(const Setup& setup) {
  const auto found = kPolicies.find(setup.settings.policy());
  return found == kPolicies.end() ? nullptr : found->second(setup);
}

void Shortlist(const Ranking& ranking, absl::BitGenRef random, v1::Expansion& expansion) {
  auto& ids = *expansion.mutable_inspiration_ids();
  const int first = ids.size();
  for (auto at = ranking.begin(); at != ranking.end() && ids.size() < first + kShortlistLength;
       ++at) {
    ids.Add(at->id);
    ids.SwapElements(ids.size() - 1, absl::Uniform(random, first, ids.size()));
  }
}

}  // namespace coppice
