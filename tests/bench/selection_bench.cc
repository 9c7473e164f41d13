// How often each way of selecting finds the best candidate, with judges of known accuracy and bias.
#include <algorithm>
#include <functional>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "absl/random/distributions.h"
#include "absl/strings/str_format.h"
#include "server/selection/ratings.h"
#include "tests/simulation/simulated_contest.h"

namespace coppice::simulation {
namespace {

constexpr int kFields = 2000;

// Gives the winner among so many.
using Method = std::function<int64_t(SimulatedContest&, int size, std::mt19937_64&)>;

Method BySelector(const std::string& selector) {
  return [=](SimulatedContest& contest, int, std::mt19937_64&) {
    return contest.Select("by {" + selector + "}")[0].candidate_id();
  };
}

int64_t OneJudge(SimulatedContest& contest, int size, std::mt19937_64& /*random*/) {
  std::vector<int64_t> ids(size);
  std::iota(ids.begin(), ids.end(), 1);
  return contest.Judge(ids);
}

// As Robin: each pair is judged once, and none comes again before all have.
Method RandomPairs(int calls_for_each) {
  return [=](SimulatedContest& contest, int size, std::mt19937_64& random) {
    std::vector<std::vector<int64_t>> pairs;
    for (int a = 1; a <= size; ++a) {
      for (int b = 1; b < a; ++b) pairs.push_back({a, b});
    }
    std::ranges::shuffle(pairs, random);
    std::vector<Game> games;
    for (int call = 0; call < calls_for_each * size; ++call) {
      std::vector<int64_t> pair = pairs[call % pairs.size()];
      std::ranges::shuffle(pair, random);
      const int64_t winner = contest.Judge(pair);
      games.push_back(
          {static_cast<size_t>(winner - 1), static_cast<size_t>(pair[0] + pair[1] - winner - 1)});
    }
    const Strengths strengths(size, games, kUsualRegularisation);
    int best = 0;
    for (int i = 1; i < size; ++i) best = strengths[i] > strengths[best] ? i : best;
    return int64_t{best + 1};
  };
}

std::string Measure(const Method& method, int size, const SimulatedJudge& judge) {
  double found = 0;
  double calls = 0;
  for (int field = 0; field < kFields; ++field) {
    // Every method meets the same fields.
    std::mt19937_64 random(field);
    std::vector<double> merits(size);
    for (double& merit : merits) merit = absl::Gaussian<double>(random);
    SimulatedContest contest(merits, judge, kFields + field);
    if (merits[method(contest, size, random) - 1] == std::ranges::max(merits)) ++found;
    calls += contest.calls();
  }
  return absl::StrFormat(" %.0f%% in %.0f |", 100 * found / kFields, calls / kFields);
}

void PrintTable(int size) {
  const std::vector<std::pair<const char*, Method>> methods = {
      {"One judge", OneJudge},
      {"`vote`", BySelector("vote {judge {worker: 'simulated'}}")},
      {"Random pairs", RandomPairs(4)},
      {"Random pairs, doubled", RandomPairs(8)},
      {"`tournament`", BySelector("tournament {judge {worker: 'simulated'}}")}};
  absl::PrintF(
      "\nAmong %d: how often the best is found, in how many calls, over %d fields\n\n| Accuracy | "
      "Bias | Lasting errors |",
      size, kFields);
  for (const auto& [name, method] : methods) absl::PrintF(" %s |", name);
  absl::PrintF("\n|---|---|---|---|---|---|---|---|\n");
  struct Row {
    double accuracy, bias, lasting;
  };
  for (const Row& row :
       {Row{0.9, 0, 0}, {0.8, 0, 0}, {0.7, 0, 0}, {0.8, 1, 0}, {0.8, 2, 0}, {0.8, 1, 0.5}}) {
    absl::PrintF("| %.0f%% | %g | %.0f%% |", 100 * row.accuracy, row.bias, 100 * row.lasting);
    for (const auto& [name, method] : methods)
      absl::PrintF(
          "%s",
          Measure(method, size, SimulatedJudge::WithAccuracy(row.accuracy, row.bias, row.lasting)));
    absl::PrintF("\n");
  }
}

}  // namespace
}  // namespace coppice::simulation

int main() {
  for (const int size : {8, 24}) coppice::simulation::PrintTable(size);
}
