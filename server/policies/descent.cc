#include "server/policies/descent.h"

#include <algorithm>

namespace coppice {
namespace {

constexpr int kDeepest = 48;
constexpr size_t kBranchesKept = 8;
constexpr size_t kRecentScores = 64;
constexpr size_t kElite = 10;

}  // namespace

void Descent::Observe(const Node& node, const Traits& /*traits*/) {
  const int64_t host = Host(node.parent_id);
  const double reward = node.passed() ? RewardOf(node) : 0;
  Credit(host, 1, reward);
  if (!node.passed()) return;
  Attach(node, At(host).depth < kDeepest ? host : 0, reward);
  KeepBest(elite_, node, kElite);
}

// A parent that is not in the tree yet may be there by the time its child is back, so the place is
// remembered.
void Descent::CountInFlight(const v1::Expansion& expansion, int change) {
  const int64_t parent = ParentOf(expansion);
  auto& [host, count] = in_flight_.try_emplace(parent, Host(parent), 0).first->second;
  Credit(host, change, 0);
  if ((count += change) == 0) in_flight_.erase(parent);
}

std::vector<Group> Descent::Groups() const {
  Group tree = {"tree", "the branches that are kept"};
  std::vector<int64_t> open(At(0).below.begin(), At(0).below.end());
  while (!open.empty()) {
    const Branch& branch = At(open.back());
    tree.Add(open.back(), absl::StrCat("depth ", branch.depth, ", visits: ", branch.visits()));
    open.pop_back();
    open.insert(open.end(), branch.below.begin(), branch.below.end());
  }
  return {tree};
}

v1::Expansion Descent::Widen(int64_t id, const Turn& turn, absl::string_view why) const {
  v1::Expansion expansion =
      Expand(id, "at depth ", At(id).depth, " with ", At(id).visits(), " visits, ", why);
  Shortlist(elite_, turn.random, expansion);
  return expansion;
}

int64_t Descent::Host(int64_t parent) const {
  for (int up = 0; up < kDeepest; ++up, parent = history_[parent].parent_id) {
    if (branches_.contains(parent)) return parent;
  }
  return 0;
}

double Descent::RewardOf(const Node& node) {
  double beaten = 0.5;
  for (const Fitness& other : recent_)
    beaten += other < node.fitness ? 1 : other == node.fitness ? 0.5 : 0;
  const double reward = beaten / static_cast<double>(recent_.size() + 1);
  if (recent_.size() < kRecentScores) recent_.emplace_back();
  recent_[passed_++ % kRecentScores] = node.fitness;
  return reward;
}

void Descent::Credit(int64_t host, int results, double reward) {
  for (int64_t id = host;; id = At(id).above) {
    Tally& tally = id == host ? branches_[id].wider : branches_[id].deeper;
    tally.results += results;
    tally.reward += reward;
    if (id == 0) return;
  }
}

// A new best below a branch that was dropped brings that branch back.
void Descent::Attach(const Node& node, int64_t host, double reward) {
  const Ranked ranked = Ranked::Of(node);
  const int depth = At(host).depth + 1;
  branches_[node.id] = {.above = host, .depth = depth, .best = ranked, .reward = reward};
  for (int64_t id = node.id; id != 0; id = At(id).above) {
    Branch& above = branches_[At(id).above];
    auto& below = above.below;
    below.erase(std::remove(below.begin(), below.end(), id), below.end());
    below.insert(
        std::ranges::find_if(below, [&](int64_t other) { return At(other).best < ranked; }), id);
    if (below.size() > kBranchesKept) below.pop_back();
    if (ranked < above.best) return;
    above.best = ranked;
  }
}

}  // namespace coppice
