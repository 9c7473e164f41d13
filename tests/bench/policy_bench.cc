// Compares the policies on simulated searches, and times their choices. Prints JSON Lines, which
// policies.py turns into tables and a plot.
//
// usage: coppice_policy_bench [SEARCHES FOR EACH FAMILY [POLICY...]]
#include <cstdio>
#include <nlohmann/json.hpp>

#include "absl/strings/numbers.h"
#include "absl/time/clock.h"
#include "tests/simulation/simulation.h"

namespace coppice::simulation {
namespace {

constexpr int kCalls = 1000;
constexpr int64_t kManyNodes = 100'000;

void Compare(const std::string& policy, const Family& family, int in_flight, int searches) {
  const v1::Problem problem = ProblemFor(policy);
  std::vector<double> curve(kCalls);
  std::vector<double> ends;
  for (int seed = 0; seed < searches; ++seed) {
    Simulation search(problem, family, seed, in_flight, kCalls);
    search.Begin();
    for (double& mean : curve) {
      search.Step();
      mean += search.Progress() / searches;
    }
    ends.push_back(search.Progress());
  }
  const nlohmann::json line = {{"policy", policy},
                               {"family", family.name},
                               {"in_flight", in_flight},
                               {"curve", curve},
                               {"ends", ends}};
  std::puts(line.dump().c_str());
}

void Time(const std::string& policy, const Family& family) {
  constexpr int kChoices = 2000;
  Simulation search(ProblemFor(policy), family, 0, 16, 2 * kManyNodes);
  search.Begin();
  for (int64_t i = 1; i < kManyNodes; ++i) search.Step();
  Random random(0);
  absl::Duration spent;
  for (int i = 0; i < kChoices; ++i) {
    const absl::Time start = absl::Now();
    search.Choose(search.chooser(), random);
    spent += absl::Now() - start;
    search.Step();
  }
  const nlohmann::json line = {{"policy", policy},
                               {"family", family.name},
                               {"choice_us", absl::ToDoubleMicroseconds(spent / kChoices)}};
  std::puts(line.dump().c_str());
}

int Run(const std::vector<std::string>& words) {
  int searches = 200;
  if (!words.empty() && !absl::SimpleAtoi(words[0], &searches)) return 2;
  for (const std::string& policy :
       words.size() > 1 ? std::vector(words.begin() + 1, words.end()) : PolicyNames()) {
    for (const Family& family : Families()) {
      for (const int in_flight : {1, 16}) Compare(policy, family, in_flight, searches);
      if (words.size() <= 1) Time(policy, family);
    }
  }
  return 0;
}

}  // namespace
}  // namespace coppice::simulation

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  return coppice::simulation::Run({argv + 1, argv + argc});
}
