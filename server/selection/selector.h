#pragma once

#include <algorithm>
#include <functional>

#include "base/problem/objective.h"
#include "server/selection/evidence.h"

namespace coppice {

// The finalists that are still in, and all that a selector may go by.
struct Contest {
  // Best first, by the selectors so far. Never empty.
  std::vector<v1::Finalist> finalists;
  Evidence& evidence;
  v1::Goal goal = v1::GOAL_MAXIMIZE;
  std::function<Fitness(const v1::Finalist&)> fitness;
  std::function<double(int64_t, int64_t)> likeness;
  int64_t seed = 0;
  // For people.
  std::vector<std::string> findings;
  std::vector<std::string> cautions;

  std::vector<int64_t> Ids() const;
  // Leaves ties as they were.
  template <typename Merit>
  void RankBy(const Merit& merit) {
    std::ranges::stable_sort(finalists, std::greater<>(), merit);
  }
};

// Reorders the finalists, and notes on each what it found. It keeps no state. When it lacks trials
// it asks for all that can be made side by side, and returns; once they are in, it is run again
// from its start, and must then ask for the same. So a selection resumes from its trials alone, and
// the order in which they arrive cannot change it.
using Selector = void(const v1::Selector& settings, Contest& contest);

// Runs the selectors in order. Unless the evidence is then waiting, the winner is the first
// finalist. Those that a selector did not pass on come after those that it did.
void RunSelectors(const v1::SelectionSettings& settings, Contest& contest);

}  // namespace coppice
