#pragma once

#include <map>

#include "server/convergence/monitor.h"
#include "server/convergence/repair_odds.h"
#include "server/policies/node.h"

namespace coppice {

// Watches a search and each of its lines, and overrules the policy where one keeps failing alike.
class Recovery {
 public:
  explicit Recovery(const History& history) : history_(history) {}

  // A `forgiven` one does not count towards divergence, nor do those before it.
  void Observe(const Node& node, const Step& step, bool forgiven);
  // May roll the parent back, and ask for a fresh context.
  void Steer(v1::Expansion& expansion) const;

  // Of a line or an island. 0, and one with no result yet, stand for the whole search.
  const Monitor& monitor(int population = 0) const;
  const RepairOdds& odds() const { return odds_; }

 private:
  const Node& BeforeFailure(const Node& failed) const;

  const History& history_;
  RepairOdds odds_;
  std::map<int, Monitor> monitors_ = {{0, {}}};
};

}  // namespace coppice
