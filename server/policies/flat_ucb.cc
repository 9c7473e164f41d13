// All N passed candidates compete, with no descent through the tree. The one with the highest
//   rank / (N - 1) + exploration * novelty * sqrt(all visits) / (N * (1 + its own visits))
// is expanded. A result is a visit to its node and to its ancestors.
#include <algorithm>
#include <cmath>

#include "server/policies/policy.h"

namespace coppice {
namespace {

// One further up has so many visits already that its bonus is next to nothing.
constexpr int kAncestorsVisited = 128;

class FlatUcb : public Policy {
 public:
  explicit FlatUcb(const Setup& setup)
      : history_(setup.history), exploration_(setup.settings.exploration()) {}

  void Observe(const Node& node, const Traits& /*traits*/) override {
    int64_t id = node.id;
    for (int up = 0; id != 0 && up <= kAncestorsVisited; ++up, id = history_[id].parent_id)
      Visit(id, 1);
    if (node.passed()) ranking_.insert(Ranked::Of(node));
  }

  v1::Expansion Next(const Turn& turn) const override {
    const auto n = static_cast<double>(ranking_.size());
    const double largest_bonus = exploration_ * std::sqrt(static_cast<double>(total_visits_)) / n;
    double highest = kWorst;
    int64_t chosen = 0;
    int64_t chosen_place = 0;
    int64_t place = 0;
    for (const auto& [fitness, id] : ranking_) {
      const double rank = 1 - static_cast<double>(place++) / std::max(n - 1, 1.0);
      if (rank + largest_bonus <= highest) break;
      const double bound =
          rank + largest_bonus * history_[id].novelty / static_cast<double>(1 + visits_[id]);
      if (bound <= highest) continue;
      highest = bound;
      chosen = id;
      chosen_place = place;
    }
    v1::Expansion expansion = Expand(chosen, "ranked ", chosen_place, " of ", ranking_.size(),
                                     ", visits: ", visits_[chosen]);
    Shortlist(ranking_, turn.random, expansion);
    return expansion;
  }

  void CountInFlight(const v1::Expansion& expansion, int change) override {
    if (ParentOf(expansion) != 0) Visit(ParentOf(expansion), change);
  }

  std::vector<Group> Groups() const override {
    Group pool = {"pool", "all that passed"};
    for (const auto& [fitness, id] : ranking_) pool.Add(id, absl::StrCat("visits: ", visits_[id]));
    return {pool};
  }

 private:
  void Visit(int64_t id, int change) {
    if (id >= std::ssize(visits_)) visits_.resize(id + 1);
    visits_[id] += change;
    total_visits_ += change;
  }

  const History& history_;
  const double exploration_;
  Ranking ranking_;
  // By candidate id.
  std::vector<int64_t> visits_;
  int64_t total_visits_ = 0;
};

}  // namespace

std::unique_ptr<Policy> MakeFlatUcb(const Setup& setup) { return std::make_unique<FlatUcb>(setup); }

}  // namespace coppice
