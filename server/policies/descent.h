#pragma once

#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "server/policies/policy.h"

namespace coppice {

// What the policies that descend a tree share: the passed nodes, below a root with the id 0. So
// that a descent takes bounded time, a node keeps only its best few branches, and one that would
// hang too deep hangs from the root. A passed child of a failed or partial node hangs from the
// nearest ancestor that passed.
class Descent : public Policy {
 public:
  void Observe(const Node& node, const Traits& traits) final;
  void CountInFlight(const v1::Expansion& expansion, int change) final;
  std::vector<Group> Groups() const final;

 protected:
  // Results, and the sum of their rewards. A reward is from 0 to 1: the share of recent scores that
  // it beats, and 0 for a failure. Work in flight counts as a result with no reward.
  struct Tally {
    int64_t results = 0;
    double reward = 0;
  };

  struct Branch {
    int64_t above = 0;
    int depth = 0;
    // The best at or below it.
    Ranked best = {{kWorst}};
    // Best first.
    std::vector<int64_t> below;
    // Its own reward, the results of expanding it, and all results further down.
    double reward = 0;
    Tally wider;
    Tally deeper;

    int64_t visits() const { return 1 + wider.results + deeper.results; }
  };

  explicit Descent(const Setup& setup) : history_(setup.history) {}

  const Branch& At(int64_t id) const { return branches_.at(id); }
  // Also sets the shortlist.
  v1::Expansion Widen(int64_t id, const Turn& turn, absl::string_view why) const;

  const History& history_;

 private:
  int64_t Host(int64_t parent) const;
  double RewardOf(const Node& node);
  void Credit(int64_t host, int results, double reward);
  void Attach(const Node& node, int64_t host, double reward);

  absl::flat_hash_map<int64_t, Branch> branches_ = {{0, {}}};
  // Where work in flight on a parent was counted, and how much.
  absl::flat_hash_map<int64_t, std::pair<int64_t, int>> in_flight_;
  std::vector<Fitness> recent_;
  size_t passed_ = 0;
  Ranking elite_;
};

}  // namespace coppice
