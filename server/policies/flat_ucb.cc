#include "server/policies/flat_ucb.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include "absl/container/btree_set.h"
#include "absl/random/distributions.h"
#include "absl/strings/str_cat.h"

namespace coppice {
namespace {

constexpr int kInspirations = 2;
// Inspirations are drawn from this many of the best.
constexpr size_t kElite = 10;

class FlatUcb : public Policy {
 public:
  void Observe(const Node& node) override {
    At(node.id).parent_id = node.parent_id;
    for (int64_t id = node.id; id != 0; id = visits_[id].parent_id) {
      ++visits_[id].count;
      ++total_visits_;
    }
    if (node.outcome == Node::Outcome::kPassed) ranking_.emplace(node.fitness, node.id);
    if (node.outcome == Node::Outcome::kFailed && ranking_.empty()) failures_.push_back(node.id);
  }

  v1::Expansion Next(absl::BitGenRef random) const override {
    if (ranking_.empty()) return Repair(random);
    v1::Expansion expansion = HighestBound();
    AddInspirations(random, expansion);
    return expansion;
  }

  void Start(const v1::Expansion& expansion) override { AddProvisional(expansion, 1); }
  void Stop(const v1::Expansion& expansion) override { AddProvisional(expansion, -1); }

 private:
  struct Visits {
    int64_t parent_id = 0;
    int64_t count = 0;
  };

  Visits& At(int64_t id) {
    if (id >= std::ssize(visits_)) visits_.resize(id + 1);
    return visits_[id];
  }

  void AddProvisional(const v1::Expansion& expansion, int visits) {
    if (expansion.parent_ids().empty()) return;
    At(expansion.parent_ids(0)).count += visits;
    total_visits_ += visits;
  }

  v1::Expansion HighestBound() const {
    const auto n = static_cast<double>(ranking_.size());
    const double largest_bonus = std::sqrt(static_cast<double>(total_visits_)) / n;
    double highest = std::numeric_limits<double>::lowest();
    int64_t chosen = 0;
    int64_t chosen_place = 0;
    int64_t place = 0;
    for (const auto& [fitness, id] : ranking_) {
      const double rank = 1 - static_cast<double>(place++) / std::max(n - 1, 1.0);
      if (rank + largest_bonus <= highest) break;
      const double bound = rank + largest_bonus / static_cast<double>(1 + visits_[id].count);
      if (bound <= highest) continue;
      highest = bound;
      chosen = id;
      chosen_place = place;
    }
    v1::Expansion expansion;
    expansion.add_parent_ids(chosen);
    expansion.set_reason(absl::StrCat("ranked ", chosen_place, " of ", ranking_.size(),
                                      ", visits: ", visits_[chosen].count));
    return expansion;
  }

  void AddInspirations(absl::BitGenRef random, v1::Expansion& expansion) const {
    std::vector<int64_t> elite;
    for (auto at = ranking_.begin(); at != ranking_.end() && elite.size() < kElite; ++at) {
      if (at->second != expansion.parent_ids(0)) elite.push_back(at->second);
    }
    while (!elite.empty() && expansion.inspiration_ids_size() < kInspirations) {
      const auto drawn = elite.begin() + absl::Uniform<int64_t>(random, 0, std::ssize(elite));
      expansion.add_inspiration_ids(*drawn);
      elite.erase(drawn);
    }
  }

  // Half the time the latest failure, whose feedback is freshest; else any, so that one line of
  // piled-up errors does not take all the calls.
  v1::Expansion Repair(absl::BitGenRef random) const {
    v1::Expansion expansion;
    if (failures_.empty()) {
      expansion.set_reason("there is nothing to build on yet");
      return expansion;
    }
    const bool latest = absl::Bernoulli(random, 0.5);
    expansion.add_parent_ids(
        latest ? failures_.back() : failures_[absl::Uniform<size_t>(random, 0, failures_.size())]);
    expansion.set_reason("nothing has passed yet, so a failure is repaired");
    return expansion;
  }

  // Best first. Of equals the newer leads, which lets the search drift across a plateau.
  absl::btree_set<std::pair<Fitness, int64_t>, std::greater<>> ranking_;
  std::vector<int64_t> failures_;
  // By candidate id.
  std::vector<Visits> visits_;
  int64_t total_visits_ = 0;
};

}  // namespace

std::unique_ptr<Policy> MakeFlatUcb() { return std::make_unique<FlatUcb>(); }

}  // namespace coppice
