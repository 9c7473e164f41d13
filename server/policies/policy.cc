#include "server/policies/policy.h"

#include <algorithm>
#include <map>

#include "absl/random/distributions.h"

namespace coppice {
// Each is described in its own file.
#define COPPICE_POLICIES(X)      \
  X("ab_mcts", MakeAbMcts)       \
  X("auto", MakeAuto)            \
  X("best_of_n", MakeBestOfN)    \
  X("flat_ucb", MakeFlatUcb)     \
  X("islands", MakeIslands)      \
  X("map_elites", MakeMapElites) \
  X("pareto", MakePareto)        \
  X("puct", MakePuct)            \
  X("refine", MakeRefine)

using PolicyMaker = std::unique_ptr<Policy>(const Setup&);

#define COPPICE_DECLARE_POLICY(name, make) PolicyMaker make;
COPPICE_POLICIES(COPPICE_DECLARE_POLICY)

namespace {

constexpr int kShortlistLength = 10;

#define COPPICE_LIST_POLICY(name, make) {name, make},
const std::map<std::string, PolicyMaker*> kPolicies = {COPPICE_POLICIES(COPPICE_LIST_POLICY)};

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
