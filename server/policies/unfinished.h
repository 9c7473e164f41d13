#pragma once

#include <optional>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "server/policies/policy.h"

namespace coppice {

// Takes the turns that go to nodes which have not passed. Partial ones are extended, the furthest
// first, with a step back after a few tries. Failed ones are repaired while there is nothing else.
class Unfinished {
 public:
  explicit Unfinished(const History& history) : history_(history) {}

  void Observe(const Node& node);
  // Always has a choice until a node has passed.
  std::optional<v1::Expansion> Next(const Turn& turn) const;
  void CountInFlight(const v1::Expansion& expansion, int change) {
    CountTry(ParentOf(expansion), change);
  }

 private:
  struct Step {
    // 0 until it is observed.
    int depth = 0;
    int tries = 0;
  };
  // The negated round of tries, the progress reported, the depth and the id. The greatest is next.
  using Priority = std::tuple<int, Fitness, int, int64_t>;

  Priority PriorityOf(int64_t id, const Step& step) const;
  void CountTry(int64_t id, int change);
  v1::Expansion Extend(int64_t id) const;
  v1::Expansion Repair(absl::BitGenRef random) const;

  const History& history_;
  absl::flat_hash_map<int64_t, Step> steps_;
  absl::btree_set<Priority, std::greater<>> queue_;
  std::vector<int64_t> partials_;
  std::vector<int64_t> failures_;
  Ranked closest_failure_ = {{kWorst}};
};

}  // namespace coppice
