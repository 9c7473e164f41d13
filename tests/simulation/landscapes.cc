#include "tests/simulation/landscapes.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/random/distributions.h"
#include "base/hash.h"

namespace coppice::simulation {
namespace {

constexpr size_t kCases = 4;

Point Scatter(size_t size, double radius, Random& random) {
  Point point(size);
  for (double& value : point) value = absl::Uniform(random, -radius, radius);
  return point;
}

size_t SizeFrom(size_t least, size_t most, Random& random) {
  return absl::Uniform(random, least, most + 1);
}

double SquaredDistance(const Point& a, const Point& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0, std::plus<>(),
                            [](double x, double y) { return (x - y) * (x - y); });
}

// Adds up `cost(i)`. The score rises evenly with each tenfold fall from `worst` to a ten-thousandth
// of that.
template <typename Cost>
Rating ByCost(size_t terms, double worst, const Cost& cost) {
  Rating rating = {.cases = std::vector<double>(kCases)};
  for (size_t i = 0; i < terms; ++i) rating.cases[i % kCases] -= cost(i);
  const double total = -std::accumulate(rating.cases.begin(), rating.cases.end(), 0.0);
  rating.score = -std::log10(total / worst + 1e-4) / 4;
  return rating;
}

// Independent settings, some of which matter far more than others.
Landscape Bowl(Random& random) {
  const size_t size = SizeFrom(4, 20, random);
  const Point centre = Scatter(size, 3, random);
  const Point stiffness = Scatter(size, 2, random);
  return {Scatter(size, 3, random), [=](const Point& x) {
            return ByCost(size, 10.0 * static_cast<double>(size), [&](size_t i) {
              return std::exp(stiffness[i]) * std::pow(x[i] - centre[i], 2);
            });
          }};
}

// Settings that only pay when they move together.
Landscape Ridge(Random& random) {
  const size_t size = SizeFrom(3, 10, random);
  const Point centre = Scatter(size, 2, random);
  std::vector<Point> axes;
  axes.reserve(size);
  for (size_t i = 0; i < size; ++i) axes.push_back(Scatter(size, std::pow(0.6, i), random));
  return {Scatter(size, 3, random), [=](const Point& x) {
            return ByCost(size, 10, [&](size_t i) {
              double along = 0;
              for (size_t k = 0; k < size; ++k) along += axes[i][k] * (x[k] - centre[k]);
              return along * along;
            });
          }};
}

// A slope covered in small local optima.
Landscape Ripples(Random& random) {
  const size_t size = SizeFrom(4, 12, random);
  const Point centre = Scatter(size, 3, random);
  const double frequency = absl::Uniform(random, 1.5, 5.0);
  const double depth = absl::Uniform(random, 1.0, 6.0);
  return {Scatter(size, 3, random), [=](const Point& x) {
            return ByCost(size, 5.0 * static_cast<double>(size), [&](size_t i) {
              return std::abs(x[i] - centre[i]) +
                     depth * std::pow(std::sin(frequency * (x[i] - centre[i])), 2);
            });
          }};
}

// A few hills of different heights.
Landscape Hills(Random& random) {
  const size_t size = SizeFrom(2, 6, random);
  std::vector<Point> tops(SizeFrom(4, 12, random));
  for (Point& top : tops) top = Scatter(size, 2.5, random);
  return {Scatter(size, 2.5, random), [=](const Point& x) {
            Rating rating;
            for (size_t i = 0; i < tops.size(); ++i)
              rating.score = std::max(
                  rating.score, std::pow(0.8, i) / (1 + std::sqrt(SquaredDistance(x, tops[i]))));
            return rating;
          }};
}

// Discrete choices that interact: Kauffman's NK model.
Landscape Tangle(Random& random) {
  const size_t size = SizeFrom(8, 20, random);
  const size_t links = SizeFrom(1, 4, random);
  const int64_t salt = absl::Uniform(random, 0, 1'000'000);
  return {Scatter(size, 1, random), [=](const Point& x) {
            Rating rating = {.cases = std::vector<double>(kCases)};
            for (size_t i = 0; i < size; ++i) {
              auto choices = static_cast<int64_t>(i);
              for (size_t k = 0; k <= links; ++k)
                choices = 2 * choices + (std::lround(2 * x[(i + k) % size]) & 1);
              const double part = static_cast<double>(DeriveSeed(salt, choices)) / 0x1p31 /
                                  static_cast<double>(size);
              rating.cases[i % kCases] += part;
              rating.score += part;
            }
            return rating;
          }};
}

// A count of tests passed, which is flat nearly everywhere.
Landscape Stairs(Random& random) {
  const size_t size = SizeFrom(5, 14, random);
  const Point centre = Scatter(size, 3, random);
  const double tread = absl::Uniform(random, 0.4, 1.2);
  return {Scatter(size, 3, random), [=](const Point& x) {
            Rating rating = {.cases = std::vector<double>(kCases)};
            for (size_t i = 0; i < size; ++i) {
              const double part = std::ldexp(1.0 / static_cast<double>(size),
                                             -static_cast<int>(std::abs(x[i] - centre[i]) / tread));
              rating.cases[i % kCases] += part;
              rating.score += part;
            }
            return rating;
          }};
}

// The seed is a tuned form of a weak method, whose top is sharp or flat. A better method starts out
// worse.
Landscape Decoy(Random& random) {
  const size_t size = SizeFrom(3, 8, random);
  const Point better = Scatter(size, 4, random);
  const double ceiling = absl::Uniform(random, 0.35, 0.7);
  const double reach = absl::Uniform(random, 0.4, 1.5);
  const double flatness = absl::Bernoulli(random, 0.5) ? 1.0 : 1.15;
  const Point weak(size);
  return {Scatter(size, 0.3, random), [=](const Point& x) {
            return Rating{std::max(
                ceiling *
                    std::min(1.0, flatness * (1 - std::sqrt(SquaredDistance(x, weak)) / reach / 2)),
                1 / (1 + std::sqrt(SquaredDistance(x, better))))};
          }};
}

// Points on a ring-shaped table, which keep away from each other.
Landscape Seating(Random& random) {
  const size_t count = SizeFrom(4, 9, random);
  return {Scatter(2 * count, 0.7, random), [=](const Point& x) {
            double crowding = 0;
            for (size_t i = 0; i < x.size(); i += 2) {
              crowding +=
                  std::pow(std::max(0.0, std::abs(std::hypot(x[i], x[i + 1]) - 1.5) - 0.5), 2);
              for (size_t k = 0; k < i; k += 2)
                crowding += std::exp(-2 * std::hypot(x[i] - x[k], x[i + 1] - x[k + 1]));
            }
            return Rating{-std::log10(crowding + 0.01) / 2};
          }};
}

}  // namespace

const std::vector<Family>& Families() {
  static const std::vector<Family> kFamilies = {
      {"bowl", Bowl},     {"ridge", Ridge},   {"ripples", Ripples}, {"hills", Hills},
      {"tangle", Tangle}, {"stairs", Stairs}, {"decoy", Decoy},     {"seating", Seating}};
  return kFamilies;
}

}  // namespace coppice::simulation
