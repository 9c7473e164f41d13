#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <random>

#include "absl/time/time.h"

namespace coppice::durability {

// The one source of time and of chance in a trial, so that its seed decides all that happens.
class Timeline {
 public:
  explicit Timeline(uint64_t seed) : random_(seed) {}

  absl::Time now() const { return now_; }
  void After(absl::Duration delay, std::function<void()> step) {
    steps_.emplace(now_ + delay, std::move(step));
  }
  // Returns false when nothing is left to happen.
  bool Step() {
    if (steps_.empty()) return false;
    const auto next = steps_.extract(steps_.begin());
    now_ = next.key();
    next.mapped()();
    return true;
  }

  std::mt19937_64& random() { return random_; }
  int64_t Between(int64_t least, int64_t most) {
    return least + static_cast<int64_t>(random_() % (most - least + 1));
  }
  absl::Duration Millis(int64_t least, int64_t most) {
    return absl::Milliseconds(Between(least, most));
  }
  bool OneIn(int64_t count) { return Between(1, count) == 1; }
  // The same, but never once the storm is over.
  bool Mishap(int64_t count) { return stormy && OneIn(count); }

  bool stormy = true;

 private:
  std::mt19937_64 random_;
  absl::Time now_ = absl::FromUnixSeconds(1'800'000'000);
  std::multimap<absl::Time, std::function<void()>> steps_;
};

}  // namespace coppice::durability
