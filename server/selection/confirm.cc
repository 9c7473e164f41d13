// The best of many noisy scores is mostly the luckiest, so the search's own scores only pick the
// finalists. The best mean of a race is a little lucky too, so the winner is measured once more.

#include <cmath>
#include <span>

#include "absl/strings/str_cat.h"
#include "base/units.h"
#include "server/selection/selector.h"
#include "server/selection/statistics.h"

namespace coppice {
namespace {

// The runs that measure the winner are numbered from here, past those of any race.
constexpr int kFirstMeasuringRun = 1000;
// Threads may add up a sum in another order.
constexpr double kRoundingError = 1e-12;

struct Runner {
  v1::Finalist finalist;
  Sample scores;
  int failures = 0;

  bool IsReliable() const { return scores.size() > 0 && scores.size() >= failures; }

  void Run(Evidence& evidence, int first, int count) {
    scores = {};
    failures = 0;
    for (int number = first; number < first + count; ++number) {
      const v1::Trial* run = evidence.Rerun(finalist.candidate_id(), number);
      if (run != nullptr && run->has_score()) scores.Add(run->score());
      if (run != nullptr && !run->failure().empty()) ++failures;
    }
    v1::Estimate& estimate = *finalist.mutable_confirmed() = {};
    estimate.set_runs(scores.size() + failures);
    estimate.set_failures(failures);
    if (scores.size() > 0) estimate.set_mean(scores.mean());
    if (scores.size() < 2) return;
    const double margin = TFactor(scores.size() - 1) * std::sqrt(scores.variance() / scores.size());
    estimate.mutable_interval()->set_low(scores.mean() - margin);
    estimate.mutable_interval()->set_high(scores.mean() + margin);
  }
};

class Race {
 public:
  explicit Race(Contest& contest) : contest_(contest), live_(contest.finalists.size()) {
    for (const v1::Finalist& finalist : contest.finalists) runners_.push_back({finalist});
  }

  // Each heat doubles the runs of those that are still in.
  void Run(int most_runs) {
    for (int runs = 2; live_ > 1; runs = std::min(2 * runs, most_runs)) {
      for (Runner& runner : Live()) runner.Run(contest_.evidence, 0, runs);
      if (contest_.evidence.waiting()) return;
      std::ranges::stable_sort(Live(), std::greater<>(), [&](const Runner& runner) {
        return std::tuple(runner.IsReliable(), Oriented(contest_.goal, runner.scores.mean()),
                          -runner.failures);
      });
      Pool();
      const auto beaten = std::ranges::stable_partition(
          Live().subspan(1), [&](const Runner& each) { return !IsBeaten(each); });
      live_ -= beaten.size();
      if (runs == most_runs ||
          (variance_ == 0 &&
           std::ranges::count(Live(), 0, &Runner::failures) == std::ssize(Live())))
        return;
      if (runs >= 4) live_ = std::min(live_, std::max<size_t>((live_ + 1) / 2, 2));
    }
  }

  std::vector<Runner>& runners() { return runners_; }
  bool IsClose() const { return live_ > 1 && variance_ > 0; }

 private:
  std::span<Runner> Live() { return std::span(runners_).first(live_); }

  void Pool() {
    double squares = 0;
    freedom_ = 0;
    for (const Runner& runner : runners_) {
      squares += runner.scores.squares();
      freedom_ += std::max(runner.scores.size() - 1, 0);
    }
    variance_ = squares / std::max(freedom_, 1);
  }

  // Two runs can agree by chance, so none is taken to be steadier than the field.
  bool IsBeaten(const Runner& runner) const {
    if (!runner.IsReliable()) return true;
    const auto doubt = [&](const Sample& scores) {
      return std::max(scores.variance(), variance_) / scores.size();
    };
    const Sample& best = runners_[0].scores;
    return std::abs(best.mean() - runner.scores.mean()) >
           TFactor(freedom_) * std::sqrt(doubt(best) + doubt(runner.scores));
  }

  Contest& contest_;
  // Those that are still in come first, and the others in the order of how long they lasted.
  std::vector<Runner> runners_;
  size_t live_;
  double variance_ = 0;
  int freedom_ = 0;
};

void Announce(const Runner& winner, Contest& contest) {
  const v1::Estimate& estimate = winner.finalist.confirmed();
  const int64_t id = winner.finalist.candidate_id();
  std::string finding = "confirm: the verifier is noisy";
  if (contest.finalists.size() > 1)
    absl::StrAppend(&finding, ", so ", contest.finalists.size(), " finalists raced on fresh runs");
  if (estimate.has_mean())
    absl::StrAppend(&finding, "; #", id, " scored ", FormatScore(winner.finalist.score()),
                    " in the search, and ", FormatScore(estimate.mean()), " as the mean of ",
                    winner.scores.size(), " further runs");
  contest.findings.push_back(finding);
  if (winner.failures > 0)
    contest.cautions.push_back(
        absl::StrCat("#", id, " failed ", winner.failures, " of ", estimate.runs(), " fresh runs"));
}

}  // namespace

void SelectByConfirming(const v1::Selector& settings, Contest& contest) {
  const v1::Confirm& confirm = settings.confirm();
  Runner leader = {contest.finalists[0]};
  leader.Run(contest.evidence, 0, confirm.probes());
  if (contest.evidence.waiting()) return;
  const double score = leader.finalist.score();
  if (leader.failures + leader.scores.size() == 0) {
    contest.cautions.emplace_back(
        "the leader could not be run again, so its score is not confirmed");
    return;
  }
  if (leader.failures == 0 &&
      std::abs(leader.scores.mean() - score) + std::sqrt(leader.scores.variance()) <=
          kRoundingError * std::abs(score)) {
    contest.finalists[0].mutable_confirmed()->set_mean(score);
    contest.finalists[0].mutable_confirmed()->set_runs(leader.scores.size());
    contest.findings.push_back(absl::StrCat("confirm: #", leader.finalist.candidate_id(),
                                            " scored ", FormatScore(score), " again"));
    return;
  }
  Race race(contest);
  race.Run(confirm.race());
  std::vector<Runner>& runners = race.runners();
  if (!contest.evidence.waiting()) {
    runners[0].Run(contest.evidence, kFirstMeasuringRun, confirm.runs());
    runners[0].finalist.mutable_confirmed()->set_unbiased(true);
  }
  std::ranges::transform(runners, contest.finalists.begin(), &Runner::finalist);
  Announce(runners[0], contest);
  if (race.IsClose())
    contest.cautions.push_back(absl::StrCat("#", runners[1].finalist.candidate_id(),
                                            " is within the noise of #",
                                            runners[0].finalist.candidate_id()));
}

}  // namespace coppice
