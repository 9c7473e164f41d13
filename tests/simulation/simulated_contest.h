#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "server/selection/selector.h"

namespace coppice::simulation {

// It sees each candidate's merit through noise, and picks the one that looks best.
struct SimulatedJudge {
  // The standard deviation of what it gets wrong, anew in each call.
  double noise = 0;
  // The same, of what it gets wrong about a candidate every time.
  double prejudice = 0;
  // Added to the merit of the one shown first.
  double position_bias = 0;

  // One that picks the better of two from a standard normal field so often, its bias aside. The
  // share `lasting` of the variance of its errors is prejudice.
  static SimulatedJudge WithAccuracy(double accuracy, double position_bias, double lasting = 0);
};

// The real selectors, on candidates of known merit. Ids count from 1.
class SimulatedContest {
 public:
  SimulatedContest(std::vector<double> merits, const SimulatedJudge& judge, int64_t seed);

  // `settings` is a SelectionSettings in text format. Returns the finalists, best first.
  std::vector<v1::Finalist> Select(const std::string& settings);
  int64_t Judge(const std::vector<int64_t>& ids);
  // The merit, with the judge's noise.
  double Measure(int64_t id);

  // A debate counts as one call for each speech, and one more.
  int calls() const { return calls_; }
  const std::vector<v1::Trial>& trials() const { return trials_; }
  const std::vector<std::string>& cautions() const { return cautions_; }

 private:
  void Answer(v1::Trial& trial);

  const std::vector<double> merits_;
  const SimulatedJudge judge_;
  const int64_t seed_;
  std::mt19937_64 random_;
  std::vector<double> prejudices_;
  int calls_ = 0;
  std::vector<v1::Trial> trials_;
  std::vector<std::string> cautions_;
};

}  // namespace coppice::simulation
