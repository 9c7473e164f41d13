#pragma once

#include "base/hash.h"

namespace coppice {

// Half the width of a 95% interval, in standard errors, by Student's t.
double TFactor(int degrees_of_freedom);

// A running mean and variance.
class Sample {
 public:
  void Add(double value);

  int size() const { return size_; }
  double mean() const { return mean_; }
  double squares() const { return squares_; }
  // 0 below two values.
  double variance() const { return size_ < 2 ? 0 : squares_ / (size_ - 1); }

 private:
  int size_ = 0;
  double mean_ = 0;
  double squares_ = 0;
};

}  // namespace coppice
