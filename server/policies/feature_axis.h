#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "coppice/v1/search_settings.pb.h"

namespace coppice {

// Sorts one feature's values into bins. With no range given, bins are aligned powers of two wide,
// and the width only ever doubles. So two values that share a bin always will, and the bins follow
// from the values alone, whatever their order.
class FeatureAxis {
 public:
  explicit FeatureAxis(const v1::Feature& feature) : feature_(feature) {}

  // Makes room for a value. Returns whether any bin changed.
  bool Cover(double value) {
    if (feature_.has_min() || std::isnan(value) || (value >= least_ && value <= most_))
      return false;
    const std::pair before = {width_, first_};
    least_ = std::min(least_, value);
    most_ = std::max(most_, value);
    // Halved, so that the span of huge values stays finite.
    const double span = most_ / 2 - least_ / 2;
    if (span == 0) return false;
    width_ = std::max(width_, std::ldexp(1.0, std::max(std::ilogb(span / feature_.bins()), -1022)));
    while (width_ < kWidest &&
           std::floor(most_ / width_) - std::floor(least_ / width_) >= feature_.bins())
      width_ *= 2;
    first_ = std::floor(least_ / width_);
    return before != std::pair(width_, first_);
  }

  // For a covered value. -1 for NaN.
  int64_t BinOf(double value) const {
    if (std::isnan(value)) return -1;
    const double bin = feature_.has_min()
                           ? (value / 2 - feature_.min() / 2) /
                                 (feature_.max() / 2 - feature_.min() / 2) * feature_.bins()
                       : width_ == 0 ? 0
                                     : std::floor(value / width_) - first_;
    return static_cast<int64_t>(std::clamp(bin, 0.0, feature_.bins() - 1.0));
  }

  const std::string& name() const { return feature_.metric(); }

 private:
  static constexpr double kWidest = 0x1p1023;

  const v1::Feature& feature_;
  double least_ = std::numeric_limits<double>::infinity();
  double most_ = -std::numeric_limits<double>::infinity();
  // 0 while all values are the same.
  double width_ = 0;
  double first_ = 0;
};

}  // namespace coppice
