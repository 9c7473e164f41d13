#include "server/selection/ratings.h"

#include <Eigen/LU>
#include <cmath>

namespace coppice {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr double kEloStep = 32;
constexpr int kMostIterations = 200;
constexpr double kTolerance = 1e-10;

// The stationary distribution of a walk that goes from losers to winners, scaled to a mean of 1.
VectorXd Improve(const MatrixXd& wins, const VectorXd& weights, double regularisation) {
  const Eigen::Index count = weights.size();
  MatrixXd inflow =
      wins.array() / (weights.replicate(1, count).rowwise() + weights.transpose()).array() +
      regularisation;
  const VectorXd outflow = inflow.colwise().sum();
  inflow.diagonal() -= outflow;
  // The balance of one player follows from the others', so its row can fix the scale.
  inflow.row(0).setOnes();
  return inflow.partialPivLu().solve(static_cast<double>(count) * VectorXd::Unit(count, 0));
}

// The regularisation acts as further games between every two, which they share equally.
MatrixXd CovarianceOf(const MatrixXd& wins, const VectorXd& weights, double regularisation) {
  const Eigen::Index count = weights.size();
  MatrixXd information = MatrixXd::Zero(count, count);
  for (Eigen::Index a = 0; a < count; ++a) {
    for (Eigen::Index b = 0; b < count; ++b) {
      const double sum = weights[a] + weights[b];
      const double part = (wins(a, b) + wins(b, a) + 2 * regularisation * sum) * weights[a] *
                          weights[b] / (sum * sum);
      information(a, a) += part;
      information(a, b) -= part;
    }
  }
  // The pseudo-inverse, since only differences of strength are known.
  const MatrixXd mean = MatrixXd::Constant(count, count, 1 / static_cast<double>(count));
  return MatrixXd(information + mean).partialPivLu().inverse() - mean;
}

}  // namespace

double EloShift(double rating, double other, double result) {
  return kEloStep * (result - 1 / (1 + std::pow(10, (other - rating) / 400)));
}

Strengths::Strengths(size_t players, const std::vector<Game>& games, double regularisation) {
  const auto count = static_cast<Eigen::Index>(players);
  MatrixXd wins = MatrixXd::Zero(count, count);
  for (const Game& game : games)
    ++wins(static_cast<Eigen::Index>(game.winner), static_cast<Eigen::Index>(game.loser));
  VectorXd weights = VectorXd::Ones(count);
  for (int i = 0; i < kMostIterations; ++i) {
    const VectorXd before = std::exchange(weights, Improve(wins, weights, regularisation));
    if ((weights.array() / before.array() - 1).abs().maxCoeff() < kTolerance) break;
  }
  const VectorXd logarithms = weights.array().log();
  for (const double logarithm : logarithms) strengths_.push_back(logarithm - logarithms.mean());
  const MatrixXd covariance = CovarianceOf(wins, weights, regularisation);
  covariance_.assign(covariance.data(), covariance.data() + covariance.size());
}

v1::Interval Strengths::IntervalOf(size_t player) const {
  const double margin = 1.96 * std::sqrt(std::max(Covariance(player, player), 0.0));
  v1::Interval interval;
  interval.set_low(strengths_[player] - margin);
  interval.set_high(strengths_[player] + margin);
  return interval;
}

double Strengths::VarianceOfGap(size_t a, size_t b) const {
  return Covariance(a, a) + Covariance(b, b) - 2 * Covariance(a, b);
}

}  // namespace coppice
