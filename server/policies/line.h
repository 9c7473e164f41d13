#pragma once

#include <vector>

#include "server/policies/node.h"

namespace coppice {

// One line of search of the policy `auto`. It may begin with a detour: a few steps that are kept
// whatever they score. From there it climbs, always from its best node.
class Line {
 public:
  // `origin` may be unusable, and then the line has no head until a node passes.
  Line(const History& history, const Node& origin, int detour_steps);

  // A `record` is better than every node before it, and ends a detour at once.
  void Observe(const Node& node, bool record);
  // Frees what only an active line needs.
  void Rest();

  // The node to build on, or 0.
  int64_t head() const { return head_; }
  const Fitness& fitness() const { return (*history_)[head_].fitness; }
  bool on_detour() const { return detour_steps_ > 0; }
  int64_t results() const { return results_; }
  // Children of the head that brought no real gain, since the last that did.
  int idle() const { return idle_; }
  // How many results it has lately taken for each real gain.
  double gap() const { return gap_; }

  // A child of the head that failed and has not been given up on, or 0.
  int64_t failure() const { return failure_; }
  // Nodes that gained beside the head's own ancestors, so that the head lacks their change.
  const std::vector<int64_t>& donors() const { return donors_; }
  // Good nodes that the head does not descend from.
  const Ranking& others() const { return others_; }

 private:
  void Climb(const Node& node);
  void Advance(const Node& node);
  const Node& BaseOf(const Node& node) const;

  const History* history_;
  int64_t head_ = 0;
  int detour_steps_;
  int64_t results_ = 0;
  int idle_ = 0;
  double gap_ = 0;
  // The head's score at its last real gain, and after each of the latest results.
  double anchor_ = 0;
  std::vector<double> trail_;
  int64_t failure_ = 0;
  std::vector<int64_t> donors_;
  Ranking others_;
};

}  // namespace coppice
