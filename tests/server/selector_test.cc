// The selectors alone, with simulated judges and verifiers.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "absl/strings/str_cat.h"
#include "server/selection/ratings.h"
#include "server/selection/statistics.h"
#include "tests/simulation/simulated_contest.h"
#include "tests/support.h"

namespace coppice {
namespace {

using simulation::SimulatedContest;
using simulation::SimulatedJudge;
using ::testing::Contains;

constexpr char kVoteSelector[] = "by {vote {judge {worker: 'w'}}}";
constexpr char kTournament[] = "by {tournament {judge {worker: 'w'}}}";

std::vector<double> Rising(int size) {
  std::vector<double> merits(size);
  std::iota(merits.begin(), merits.end(), 0);
  return merits;
}

TEST(Vote, StopsAtAMajorityAndShowsEachJudgeAnotherOrder) {
  SimulatedContest contest(Rising(6), {}, 1);
  const v1::Finalist winner = contest.Select(kVoteSelector)[0];
  EXPECT_EQ(winner.candidate_id(), 6);
  EXPECT_EQ(winner.votes(), 3);
  std::set<std::vector<int64_t>> orders;
  for (const v1::Trial& trial : contest.trials())
    orders.emplace(trial.candidate_ids().begin(), trial.candidate_ids().end());
  EXPECT_EQ(orders.size(), 3U);
  EXPECT_EQ(contest.calls(), 3);
}

TEST(Vote, ALargePoolGoesInGroups) {
  SimulatedContest contest(Rising(25), {}, 1);
  const std::vector<v1::Finalist> ranked = contest.Select(kVoteSelector);
  EXPECT_EQ(ranked[0].candidate_id(), 25);
  EXPECT_EQ(ranked.size(), 25U);
  for (const v1::Trial& trial : contest.trials()) EXPECT_LE(trial.candidate_ids_size(), 10);
  EXPECT_EQ(contest.calls(), 12);
}

TEST(Tournament, JudgesEachMatchInBothOrdersAndRatesWithIntervals) {
  SimulatedContest contest(Rising(8), {}, 1);
  const v1::Finalist winner = contest.Select(kTournament)[0];
  EXPECT_EQ(winner.candidate_id(), 8);
  EXPECT_GT(winner.rating().elo(), kFirstElo);
  EXPECT_EQ(winner.rating().losses(), 0);
  EXPECT_LT(winner.rating().interval().low(), winner.rating().strength());
  ASSERT_LE(contest.calls(), 32);
  for (size_t i = 0; i < contest.trials().size(); i += 2) {
    const auto& there = contest.trials()[i].candidate_ids();
    EXPECT_THAT(contest.trials()[i + 1].candidate_ids(), ElementsAre(there[1], there[0]));
  }
}

TEST(Tournament, AJudgeThatGoesByPositionChangesNothingAndIsNamed) {
  SimulatedContest contest(Rising(4), {.position_bias = 100}, 1);
  EXPECT_EQ(contest.Select(kTournament)[0].candidate_id(), 1);
  EXPECT_THAT(contest.cautions(), Contains(HasSubstr("the order shown")));
}

TEST(Tournament, OnlyTheLeadersDebate) {
  SimulatedContest contest(Rising(3), {}, 1);
  contest.Select("by {tournament {judge {worker: 'w'} debaters: 2}}");
  EXPECT_EQ(std::ranges::count(contest.trials(), 2, &v1::Trial::turns), 2);
  EXPECT_THAT(contest.trials().back().candidate_ids(), ElementsAre(3, 2));
}

TEST(Selectors, EachPassesOnWhatItKeeps) {
  SimulatedContest contest(Rising(9), {}, 1);
  EXPECT_EQ(contest.Select(absl::StrCat("by {score {} keep: 2} ", kVoteSelector)).size(), 9U);
  EXPECT_THAT(contest.trials()[0].candidate_ids(), ::testing::UnorderedElementsAre(8, 9));
}

TEST(Confirm, CostsOneRunWithoutNoise) {
  SimulatedContest contest({3, 2, 1}, {}, 1);
  EXPECT_FALSE(contest.Select("by {confirm {}}")[0].confirmed().has_interval());
  EXPECT_EQ(contest.calls(), 1);
}

TEST(Confirm, IsUnbiasedAmongEqualsAndItsIntervalHoldsTheTruth) {
  Sample means;
  int covered = 0;
  for (int seed = 0; seed < 400; ++seed) {
    const v1::Estimate found = SimulatedContest(std::vector<double>(8), {.noise = 1}, seed)
                                   .Select("by {confirm {}}")[0]
                                   .confirmed();
    means.Add(found.mean());
    if (found.interval().low() < 0 && found.interval().high() > 0) ++covered;
  }
  EXPECT_NEAR(means.mean(), 0, 0.05);
  EXPECT_NEAR(covered, 380, 13);
}

TEST(Strengths, AreTheLogOddsOfWinning) {
  const Strengths strengths(2, {{0, 1}, {0, 1}, {0, 1}, {1, 0}}, 1e-9);
  EXPECT_NEAR(strengths[0] - strengths[1], std::log(3), 1e-6);
  EXPECT_NEAR(strengths.VarianceOfGap(0, 1), 1 / (4 * 0.75 * 0.25), 1e-6);
}

TEST(Strengths, StayFiniteForTheUnbeatenAndTheUntried) {
  const Strengths strengths(3, {{0, 1}}, kUsualRegularisation);
  EXPECT_GT(strengths[0], strengths[2]);
  EXPECT_GT(strengths[2], strengths[1]);
  EXPECT_TRUE(std::isfinite(strengths.IntervalOf(2).high()));
}

TEST(SimulatedJudge, HasTheAccuracyAskedFor) {
  std::mt19937_64 random(1);
  std::normal_distribution<double> normal;
  int right = 0;
  for (int seed = 0; seed < 4000; ++seed) {
    const double better = normal(random);
    const double other = normal(random);
    SimulatedContest contest({std::max(better, other), std::min(better, other)},
                             SimulatedJudge::WithAccuracy(0.8, 0, 0.5), seed);
    if (contest.Judge({1, 2}) == 1) ++right;
  }
  EXPECT_NEAR(right, 3200, 80);
}

}  // namespace
}  // namespace coppice
