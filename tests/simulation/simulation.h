#pragma once

#include <map>
#include <memory>
#include <set>

#include "server/policies/chooser.h"
#include "tests/simulation/simulated_model.h"

namespace coppice::simulation {

// With its defaults filled in. The features are the first two numbers.
v1::Problem ProblemFor(const std::string& policy);

// One search by a real chooser, with no daemon. Calls take random times, so results overtake each
// other. The seed settles the landscape and the model, whatever the policy.
class Simulation {
 public:
  struct Observation {
    Node node;
    Traits traits;
  };

  Simulation(const v1::Problem& problem, const Family& family, int64_t seed, int in_flight,
             int64_t calls);

  // Starts what calls it may, and takes in one result.
  void Step();
  v1::Expansion Choose(const Chooser& chooser, Random& random) const;

  // The share of the way from the seed's score to 1 that the best has come.
  double Progress() const;
  const Chooser& chooser() const { return *chooser_; }
  const std::vector<Observation>& observations() const { return observations_; }
  // By the time at which they end.
  const std::multimap<double, v1::Expansion>& calls_in_flight() const { return in_flight_; }

  // Applied to each score that the chooser sees.
  double (*distort)(double) = [](double score) { return score; };
  // Observes the seed. Call it once, first.
  void Begin();

 private:
  void Settle(const v1::Expansion& expansion, Program program);

  Random random_;
  const Landscape landscape_;
  const SimulatedModel model_;
  std::unique_ptr<Chooser> chooser_;
  const size_t most_in_flight_;
  int64_t calls_left_;
  double now_ = 0;
  double best_score_ = kWorst;
  std::multimap<double, v1::Expansion> in_flight_;
  // By id.
  std::vector<Program> programs_ = {{}};
  std::set<std::pair<Point, bool>> seen_;
  std::vector<Observation> observations_;
};

}  // namespace coppice::simulation
