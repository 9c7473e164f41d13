#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <vector>

#include "absl/container/btree_set.h"
#include "base/problem/objective.h"
#include "coppice/v1/candidate.pb.h"
#include "server/convergence/step.h"

namespace coppice {

// What a policy knows of a settled candidate.
struct Node {
  using Outcome = coppice::Outcome;

  int64_t id = 0;
  // 0 for a root or a draft. The parent may be observed after its child, or be unusable by now.
  int64_t parent_id = 0;
  Outcome outcome = Outcome::kUnusable;
  // Unless it passed: what its verifier reported of the objective, if anything.
  Fitness fitness = {kWorst};

  // From its expansion. The numbers are 0 unless the present policy chose it.
  int64_t second_parent_id = 0;
  v1::Operator made_by = v1::OPERATOR_UNSPECIFIED;
  int32_t population = 0;
  int32_t epoch = 0;
  bool detour = false;

  bool seed = false;
  int32_t size_bytes = 0;
  // 1 for the first of its region, and less the more crowded that was.
  float novelty = 1;

  bool passed() const { return outcome == Outcome::kPassed; }
};

inline float NoveltyIn(int64_t crowd) {
  return 1 / (1 + std::log1p(static_cast<float>(crowd)) / 4);
}

// The measures that only some policies keep, for a node that passed.
struct Traits {
  // By `search.features`. NaN where it lacks one.
  std::vector<double> features;
  // The objective and its `others`; and the per-case scores. More is better, and `kWorst` stands
  // for a missing one. A later node may have more cases.
  std::vector<double> objectives;
  std::vector<double> cases;
};

// Of equals the newer ranks higher, which lets a search drift across a plateau.
struct Ranked {
  Fitness fitness;
  int64_t id = 0;

  static Ranked Of(const Node& node) { return {node.fitness, node.id}; }
  friend auto operator<=>(const Ranked&, const Ranked&) = default;
};

// Best first.
using Ranking = absl::btree_set<Ranked, std::greater<>>;

inline void KeepBest(Ranking& ranking, const Node& node, size_t most) {
  ranking.insert(Ranked::Of(node));
  if (ranking.size() > most) ranking.erase(std::prev(ranking.end()));
}

// Every node observed so far.
class History {
 public:
  void Add(const Node& node) {
    if (node.id >= std::ssize(nodes_)) nodes_.resize(node.id + 1);
    nodes_[node.id] = node;
    ++count_;
    if (node.passed() && (best_ == 0 || node.fitness >= best().fitness)) best_ = node.id;
  }

  // An unusable node for 0, and for one that has not been observed.
  const Node& operator[](int64_t id) const { return nodes_[id < std::ssize(nodes_) ? id : 0]; }
  // The latest of the best. Unusable until one has passed.
  const Node& best() const { return nodes_[best_]; }
  int64_t count() const { return count_; }

 private:
  std::vector<Node> nodes_ = {{}};
  int64_t count_ = 0;
  int64_t best_ = 0;
};

}  // namespace coppice
