#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "absl/random/distributions.h"
#include "server/policies/policy.h"

namespace coppice {

// Islands numbered from 1, and the work in flight on each.
template <typename Island>
class Archipelago {
 public:
  explicit Archipelago(int count) : islands(count), in_flight_(count) {}

  // Its own; or all, for a node that no island asked for, such as a seed.
  std::span<Island> HomesOf(const Node& node) {
    return Has(node.population) ? std::span(islands).subspan(node.population - 1, 1) : islands;
  }

  void CountInFlight(const v1::Expansion& expansion, int change) {
    if (Has(expansion.population())) in_flight_[expansion.population() - 1] += change;
  }

  // The number of any of those with the least work in flight.
  int Draw(absl::BitGenRef random) const {
    const int count = static_cast<int>(islands.size());
    const int least = std::ranges::min(in_flight_);
    int index = absl::Uniform(random, 0, count);
    while (in_flight_[index] != least) index = (index + 1) % count;
    return index + 1;
  }

  std::vector<Island> islands;

 private:
  bool Has(int number) const { return number >= 1 && number <= std::ssize(islands); }

  std::vector<int> in_flight_;
};

}  // namespace coppice
