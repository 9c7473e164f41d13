#include "tests/simulation/simulated_model.h"

#include <cmath>

#include "absl/random/distributions.h"
#include "server/policies/draw.h"

namespace coppice::simulation {
namespace {

void TakeChange(const Program& donor, Point& point) {
  for (size_t i = 0; i < point.size(); ++i) {
    if (donor.point[i] != donor.base[i]) point[i] = donor.point[i];
  }
}

}  // namespace

SimulatedModel::SimulatedModel(Random& random)
    : largest_step_(absl::Uniform(random, 0.7, 2.5)),
      decades_of_steps_(absl::Uniform(random, 1.0, 2.5)),
      more_(absl::Uniform(random, 0.2, 0.6)),
      breaks_(absl::Uniform(random, 0.0, 0.4)),
      repeats_(absl::Uniform(random, 0.0, 0.15)),
      copies_(absl::Uniform(random, 0.0, 0.25)),
      mends_(absl::Uniform(random, 0.2, 0.95)),
      obeys_(absl::Bernoulli(random, 0.5)) {}

Program SimulatedModel::Answer(const v1::Expansion& asked, const Program& parent,
                               const std::vector<const Program*>& others, Random& random) const {
  const v1::Operator request = obeys_ ? asked.operator_() : v1::OPERATOR_EDIT;
  Program child = {parent.point, parent.broken ? parent.base : parent.point, parent.broken};
  if (absl::Bernoulli(random, repeats_)) return child;
  child.broken =
      parent.broken ? !absl::Bernoulli(random, mends_) : absl::Bernoulli(random, breaks_);
  if (request == v1::OPERATOR_REPAIR) return child;
  if (request == v1::OPERATOR_CROSS) {
    TakeChange(*others[0], child.point);
    Change(child.point, more_, random);
  } else if (!others.empty() && absl::Bernoulli(random, copies_)) {
    const Point& other = DrawAny(others, random)->point;
    for (size_t i = 0; i < child.point.size(); ++i) {
      if (absl::Bernoulli(random, 0.4)) child.point[i] = other[i];
    }
  } else {
    const bool bold = request == v1::OPERATOR_DRAFT || request == v1::OPERATOR_REWRITE ||
                      (obeys_ && asked.detour());
    Change(child.point, bold ? 0.8 : more_, random);
  }
  return child;
}

void SimulatedModel::Change(Point& point, double more, Random& random) const {
  const double step = largest_step_ * std::pow(0.1, absl::Uniform(random, 0.0, decades_of_steps_));
  do {
    point[absl::Uniform<size_t>(random, 0, point.size())] += absl::Gaussian(random, 0.0, step);
  } while (absl::Bernoulli(random, more));
}

}  // namespace coppice::simulation
