#pragma once

#include <iterator>

#include "absl/random/bit_gen_ref.h"
#include "absl/random/distributions.h"

namespace coppice {

// One of the items, which are not empty, with a chance in proportion to `weight(item, its index)`.
template <typename Items, typename Weight>
auto DrawBy(const Items& items, absl::BitGenRef random, const Weight& weight) {
  double total = 0;
  int index = 0;
  for (const auto& item : items) total += weight(item, index++);
  double left = absl::Uniform(random, 0.0, total);
  auto at = items.begin();
  for (index = 0; std::next(at) != items.end() && (left -= weight(*at, index)) >= 0; ++index) ++at;
  return at;
}

template <typename Items>
const auto& DrawAny(const Items& items, absl::BitGenRef random) {
  return items[absl::Uniform<size_t>(random, 0, items.size())];
}

}  // namespace coppice
