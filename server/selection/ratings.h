#pragma once

#include <cstddef>
#include <vector>

#include "coppice/v1/selection.pb.h"

namespace coppice {

inline constexpr double kFirstElo = 1200;
// Robin's.
inline constexpr double kUsualRegularisation = 0.1;

// What a match adds to `rating`, and takes from `other`. `result` is the share of it that was won.
double EloShift(double rating, double other, double result);

// One judgement between two players, who are numbered from 0.
struct Game {
  size_t winner;
  size_t loser;
};

// Bradley-Terry strengths, by iterative Luce spectral ranking (Maystre and Grossglauser, 2015).
class Strengths {
 public:
  // `regularisation`, above 0, keeps one that never lost from being infinitely strong.
  Strengths(size_t players, const std::vector<Game>& games, double regularisation);

  // As a logarithm. They add up to 0.
  double operator[](size_t player) const { return strengths_[player]; }
  // These two are from the curvature of the regularised likelihood.
  v1::Interval IntervalOf(size_t player) const;
  double VarianceOfGap(size_t a, size_t b) const;

 private:
  double Covariance(size_t a, size_t b) const { return covariance_[a * strengths_.size() + b]; }

  std::vector<double> strengths_;
  std::vector<double> covariance_;
};

}  // namespace coppice
