#pragma once

#include <functional>
#include <random>
#include <string>
#include <vector>

// Families of made-up problems whose candidates are lists of numbers.
namespace coppice::simulation {

using Point = std::vector<double>;
using Random = std::mt19937_64;

struct Rating {
  // At most 1, and more is better.
  double score = 0;
  // Where the score is a sum of parts.
  std::vector<double> cases;
};

struct Landscape {
  Point start;
  std::function<Rating(const Point&)> rate;
};

struct Family {
  std::string name;
  // Each draw has its own size, shape and start.
  Landscape (*draw)(Random& random);
};

const std::vector<Family>& Families();

}  // namespace coppice::simulation
