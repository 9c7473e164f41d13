// Times recall among many lessons, and counts the monitor's false alarms and its delay on simulated
// runs. Prints the tables of docs/memory.md and docs/convergence.md.
#include <algorithm>
#include <cstdio>
#include <random>

#include "absl/random/distributions.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "base/errors.h"
#include "base/failure.h"
#include "base/limits.h"
#include "base/signals/signal.h"
#include "server/convergence/monitor.h"
#include "server/memory/memory.h"
#include "server/memory/recall.h"
#include "storage/database.h"

namespace coppice {
namespace {

using Random = std::mt19937_64;

double Quantile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  return values.at(static_cast<size_t>(share * static_cast<double>(values.size() - 1)));
}

// From 20,000 words, the nth commonest about 1/n as often as the first.
std::string Sentence(int words, Random& random) {
  std::string text;
  while (words-- > 0) {
    for (int word = 26 + absl::Zipf(random, 20'000, 1.05); word > 0; word /= 26)
      text += static_cast<char>('a' + word % 26);
    text += ' ';
  }
  return text;
}

absl::Status TimeRecall() {
  constexpr int kRecalls = 2000;
  ASSIGN_OR_RETURN(const TempFolder folder, TempFolder::Create());
  ASSIGN_OR_RETURN(const auto database, storage::Database::OpenToWrite(folder.path() / "bench.db"));
  v1::Problem problem;
  problem.mutable_memory()->set_namespace_("bench");
  Random random(1);
  std::vector<std::string> signatures;
  std::puts("| Lessons | Median, ms | 99th percentile, ms |\n|---|---|---|");
  for (const int lessons : {1000, 10'000, 100'000}) {
    // In small commits, as a search makes them, since each leaves FTS5 a segment to merge.
    while (std::ssize(signatures) < lessons) {
      RETURN_IF_ERROR(database->Write([&] {
        for (int i = 0; i < 10; ++i) {
          v1::Candidate failed;
          Distil(*failed.mutable_failure() =
                     MakeFailure(v1::FAILURE_KIND_INVALID, Sentence(12, random)));
          Memory(database->journal(), 1, problem).Learn(failed, "");
          signatures.push_back(failed.failure().signature());
        }
      }));
    }
    std::vector<double> times;
    for (int i = 0; i < kRecalls; ++i) {
      const Cue cue = {{signatures[random() % signatures.size()]}, Sentence(60, random)};
      const absl::Time start = absl::Now();
      RETURN_IF_ERROR(database->Read([&](storage::Reader& reader) {
        return Recaller("bench").Recall(reader, cue, 8, kRecallBytes).size() == 8
                   ? absl::OkStatus()
                   : absl::InternalError("too few lessons were recalled");
      }));
      times.push_back(absl::ToDoubleMilliseconds(absl::Now() - start));
    }
    absl::PrintF("| %d | %.2f | %.2f |\n", lessons, Quantile(times, 0.5), Quantile(times, 0.99));
  }
  return absl::OkStatus();
}

// A source of results. Of those that pass, a share are gains.
struct Habit {
  const char* name;
  double fails;
  // How many different failures there are, all equally likely.
  int kinds;
  double gains;

  Step Next(double& best, Random& random) const {
    if (absl::Bernoulli(random, fails))
      return {.outcome = Outcome::kFailed, .signature = 2 + random() % kinds};
    const double score =
        absl::Bernoulli(random, gains) ? ++best : best - absl::Exponential(random, 1.0);
    return {.outcome = Outcome::kPassed,
            .fitness = {score},
            .distance = {1, v1::DISTANCE_BASIS_BEST, -score}};
  }
};

constexpr int kRuns = 10'000;
constexpr int kResults = 100;
constexpr Habit kUsual = {"30% fail, in 5 ways; 1 pass in 5 gains", 0.3, 5, 0.2};

void CountFalseAlarms() {
  std::puts(
      "\n| A sound run | Stopped as diverged | By a rule of three like failures |\n|---|---|---|");
  for (const Habit& habit : {kUsual,
                             {"60% fail, in 5 ways; 1 pass in 2 gains", 0.6, 5, 0.5},
                             {"30% fail, in 5 ways; 1 pass in 20 gains", 0.3, 5, 0.05},
                             {"20% fail, all alike; 1 pass in 5 gains", 0.2, 1, 0.2},
                             {"50% fail, all alike; 1 pass in 2 gains", 0.5, 1, 0.5}}) {
    Random random(1);
    double stopped = 0;
    double stopped_at_three = 0;
    for (int run = 0; run < kRuns; ++run) {
      Monitor monitor;
      double best = 0;
      int longest = 0;
      for (int i = 0; i < kResults && !monitor.HasDiverged(); ++i) {
        monitor.Observe(habit.Next(best, random));
        longest = std::max(longest, monitor.like_failures());
      }
      stopped += monitor.HasDiverged() ? 1 : 0;
      stopped_at_three += longest >= 3 ? 1 : 0;
    }
    absl::PrintF("| %s | %.1f%% | %.0f%% |\n", habit.name, 100 * stopped / kRuns,
                 100 * stopped_at_three / kRuns);
  }
}

void MeasureDelays() {
  std::puts("\n| A run that gets stuck | Median delay | 95th percentile |\n|---|---|---|");
  for (const Habit& habit : {Habit{"all fail alike", 1, 1, 0},
                             {"80% fail alike, and no pass gains", 0.8, 1, 0},
                             {"all fail, in 2 ways", 1, 2, 0},
                             {"all fail, each in a new way", 1, 1'000'000, 0}}) {
    Random random(1);
    std::vector<double> delays;
    for (int run = 0; run < kRuns; ++run) {
      Monitor monitor;
      double best = 0;
      for (int i = 0; i < 20; ++i) monitor.Observe(kUsual.Next(best, random));
      int delay = 0;
      for (; !monitor.HasDiverged() && delay < kResults; ++delay)
        monitor.Observe(habit.Next(best, random));
      delays.push_back(delay);
    }
    absl::PrintF("| %s | %.0f | %.0f |\n", habit.name, Quantile(delays, 0.5),
                 Quantile(delays, 0.95));
  }
}

}  // namespace
}  // namespace coppice

int main() {  // NOLINT(bugprone-exception-escape)
  if (const absl::Status status = coppice::TimeRecall(); !status.ok()) {
    absl::FPrintF(stderr, "%s\n", status.ToString());
    return 1;
  }
  coppice::CountFalseAlarms();
  coppice::MeasureDelays();
  return 0;
}
