#pragma once

#include "coppice/v1/candidate.pb.h"
#include "tests/simulation/landscapes.h"

namespace coppice::simulation {

struct Program {
  Point point;
  // What it was made from.
  Point base;
  bool broken = false;
};

// Changes numbers at random. Each has habits of its own: how far it steps, how often it breaks or
// repeats a program or copies from another one shown, and whether it does as it is asked.
class SimulatedModel {
 public:
  explicit SimulatedModel(Random& random);

  // `others` starts with the further parents, if there are any.
  Program Answer(const v1::Expansion& asked, const Program& parent,
                 const std::vector<const Program*>& others, Random& random) const;

 private:
  void Change(Point& point, double more, Random& random) const;

  double largest_step_;
  double decades_of_steps_;
  double more_;
  double breaks_;
  double repeats_;
  double copies_;
  double mends_;
  bool obeys_;
};

}  // namespace coppice::simulation
