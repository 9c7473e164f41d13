// What sets each policy apart.
#include <cmath>
#include <numeric>

#include "server/policies/bandit.h"
#include "server/policies/feature_axis.h"
#include "tests/server/policy_harness.h"

namespace coppice {
namespace {

using Outcome = Node::Outcome;
using ::testing::Each;
using ::testing::Key;

v1::Expansion From(int64_t parent, int population = 0) {
  v1::Expansion expansion = Expand(parent, "");
  expansion.set_population(population);
  return expansion;
}

TEST(BestOfN, SamplesAreFreshAndAllFromTheSeed) {
  Gardener garden("best_of_n");
  const int64_t seed = garden.Seed(0);
  for (int i = 1; i < 20; ++i) {
    const v1::Expansion next = garden.Next();
    EXPECT_THAT(next.parent_ids(), ElementsAre(seed));
    EXPECT_TRUE(next.fresh() && next.inspiration_ids().empty());
    garden.Answer(next, i);
  }
}

TEST(Refine, WaitsRepairsTwiceAndRollsBack) {
  Gardener garden("refine");
  garden.Seed(0);
  const v1::Expansion first = garden.Next();
  garden.chooser->Start(first);
  EXPECT_FALSE(garden.chooser->IsReady());
  garden.chooser->Stop(first);
  const int64_t best = garden.Answer(first, 5);
  garden.Answer(garden.Next(), 4);
  EXPECT_EQ(ParentOf(garden.Next()), best);
  EXPECT_THAT(garden.Next().reason(), HasSubstr("rolled back"));
  for (int i = 0; i < 2; ++i) {
    const int64_t failed = garden.Answer(garden.Next(), Outcome::kFailed);
    EXPECT_EQ(ParentOf(garden.Next()), failed);
  }
  garden.Answer(garden.Next(), Outcome::kFailed);
  EXPECT_EQ(ParentOf(garden.Next()), best);
}

// The policy scans only the top ranks. This works the formula out for every node.
TEST(FlatUcb, ChoosesAsTheFormulaDoes) {
  Gardener garden("flat_ucb");
  std::mt19937_64 random(7);
  std::vector<double> scores = {0};
  std::vector<double> visits = {0};
  for (int64_t id = 1, parent = 0; id <= 120; ++id) {
    garden.Answer(From(parent), scores.emplace_back(std::normal_distribution()(random)));
    visits.push_back(0);
    for (int64_t at = id; at != 0; at = garden.chooser->history()[at].parent_id) ++visits[at];
    const double total = std::accumulate(visits.begin(), visits.end(), 0.0);
    const auto n = static_cast<double>(id);
    const auto bound = [&](int64_t node) {
      const auto rank = std::count_if(scores.begin() + 1, scores.end(),
                                      [&](double other) { return other < scores[node]; });
      return static_cast<double>(rank) / std::max(n - 1, 1.0) +
             std::sqrt(total) / (n * (1 + visits[node]));
    };
    parent = ParentOf(garden.Next());
    for (int64_t other = 1; other <= id; ++other) ASSERT_GE(bound(parent) + 1e-12, bound(other));
  }
}

TEST(FlatUcb, ACrowdedRegionIsExploredLess) {
  Gardener garden("flat_ucb", "search {exploration: 10}");
  const int64_t alone = garden.Seed(1);
  garden.Add({.outcome = Outcome::kPassed, .fitness = {2}, .novelty = NoveltyIn(100)});
  EXPECT_EQ(ParentOf(garden.Next()), alone);
}

TEST(Puct, WidensAndLeavesFailedAndLosingBranches) {
  Gardener garden("puct");
  const int64_t seed = garden.Seed(0);
  const int64_t failed = garden.Answer(From(seed), Outcome::kFailed);
  const int64_t losing = garden.Answer(From(seed), -1);
  for (int i = 0; i < 6; ++i) garden.Answer(From(losing), -2);
  const int64_t gaining = garden.Answer(From(seed), 1);
  std::map<int64_t, int> parents;
  for (int i = 0; i < 100; ++i) {
    const v1::Expansion next = garden.Next();
    ++parents[ParentOf(next)];
    garden.Answer(next, Outcome::kFailed);
  }
  EXPECT_EQ(parents[failed] + parents[losing], 0);
  EXPECT_GT(parents[gaining], 80);
}

TEST(AbMcts, GoesWiderOrDeeperAsEachHasPaid) {
  for (const bool deeper_pays : {false, true}) {
    Gardener garden("ab_mcts");
    const int64_t seed = garden.Seed(0);
    const int64_t child = garden.Answer(From(seed), 0);
    for (int i = 1; i <= 20; ++i) {
      garden.Answer(From(seed), deeper_pays ? -i : i);
      garden.Answer(From(child), deeper_pays ? i : -i);
    }
    const int wider = garden.Parents()[seed];
    EXPECT_TRUE(deeper_pays ? wider < 50 : wider > 950) << wider;
  }
}

TEST(Islands, ClustersByCasesAndPrefersShortPrograms) {
  Gardener garden("islands", "search {islands: 1}");
  const int64_t brief = garden.Add({.outcome = Outcome::kPassed, .fitness = {1}, .size_bytes = 10},
                                   {.cases = {1, 0}});
  const int64_t wordy = garden.Add({.outcome = Outcome::kPassed, .fitness = {1}, .size_bytes = 900},
                                   {.cases = {1, 0}});
  const int64_t other = garden.Seed(1, {.cases = {0, 1}});
  EXPECT_THAT(garden.chooser->Groups()[0].state, HasSubstr("clusters: 2"));
  auto parents = garden.Parents();
  EXPECT_GT(parents[brief], parents[wordy] + 200);
  const v1::Expansion first = garden.Next();
  EXPECT_TRUE(std::ranges::count(first.inspiration_ids(), other) +
                  std::ranges::count(first.parent_ids(), other) ==
              1);
}

TEST(Islands, StayApartUntilTheWorseHalfIsReset) {
  Gardener garden("islands", "search {islands: 2 reset_interval: 4}");
  const int64_t seed = garden.Seed(0);
  const int64_t good = garden.Answer(From(seed, 1), 9);
  const int64_t poor = garden.Answer(From(seed, 2), 1);
  EXPECT_THAT(garden.Members(1), ElementsAre(seed, poor));
  garden.Answer(From(seed, 2), 2);
  EXPECT_THAT(garden.Members(0), ElementsAre(seed, good));
  EXPECT_THAT(garden.Members(1), ElementsAre(good));
  garden.Answer(From(poor, 2), 3);
  EXPECT_THAT(garden.Members(1), ElementsAre(good)) << "it was asked for before the reset";
}

TEST(MapElites, ACellKeepsItsBestAndTheBestMigrate) {
  Gardener garden(
      "map_elites",
      "search {islands: 4 migration_interval: 3 features {metric: 'f' min: 0 max: 10}}");
  const int64_t seed = garden.Seed(0, {.features = {0.5}});
  const int64_t good = garden.Answer(From(seed, 1), 5, {.features = {7.1}});
  garden.Answer(From(seed, 1), 4, {.features = {7.9}});
  EXPECT_THAT(garden.Members(0), ElementsAre(seed, good));
  EXPECT_THAT(garden.chooser->Groups()[0].members[0].cell(), ElementsAre(7));
  EXPECT_THAT(garden.Members(1), ElementsAre(seed));
  garden.Answer(From(seed, 1), -1, {.features = {std::nan("")}});
  EXPECT_THAT(garden.Members(1), ElementsAre(seed, good));
  EXPECT_THAT(garden.Members(2), ElementsAre(seed));
  EXPECT_THAT(garden.Members(3), ElementsAre(seed, good));
}

TEST(MapElites, BinsFollowFromTheValuesInAnyOrder) {
  const auto feature = Proto<v1::Feature>("bins: 10");
  for (std::vector<double> values :
       {std::vector{-3.0, 0.001, 0.002, 41.0}, std::vector{-1.7e308, 0.0, 5e-324, 1.7e308}}) {
    const std::vector<double> sorted = values;
    std::set<std::vector<int64_t>> outcomes;
    do {
      FeatureAxis axis(feature);
      for (const double value : values) axis.Cover(value);
      outcomes.insert({axis.BinOf(sorted[0]), axis.BinOf(sorted[1]), axis.BinOf(sorted[2]),
                       axis.BinOf(sorted[3])});
    } while (std::ranges::next_permutation(values).found);
    ASSERT_EQ(outcomes.size(), 1U);
    EXPECT_GE(outcomes.begin()->back() - outcomes.begin()->front(), 4);
  }
}

TEST(Pareto, TheFrontIsWhatNoOtherMatches) {
  Gardener garden("pareto");
  std::mt19937_64 random(3);
  std::vector<std::vector<double>> points;
  for (int i = 0; i < 300; ++i) {
    std::normal_distribution<double> draw;
    points.push_back({draw(random), draw(random), draw(random)});
    garden.Seed(points.back()[0], {.objectives = points.back()});
  }
  std::set<int64_t> front;
  for (int i = 0; i < 300; ++i) {
    const auto covers = [&](const auto& other) {
      return std::ranges::equal(other, points[i], std::greater_equal<>());
    };
    if (std::ranges::count_if(points, covers) == 1) front.insert(i + 1);
  }
  EXPECT_EQ(garden.Members(), front);
  EXPECT_EQ(garden.Parents().size(), front.size());
}

TEST(Pareto, KeepsThoseThatWinCasesOfTheirOwn) {
  Gardener garden("pareto");
  garden.Seed(1, {.cases = {1, 0, 0, 0}});
  const int64_t specialist = garden.Seed(0.5, {.cases = {0, 0, 0, 1}});
  const int64_t generalist = garden.Seed(3, {.cases = {1, 1, 1, 0}});
  EXPECT_THAT(garden.Members(), ElementsAre(specialist, generalist));
  auto parents = garden.Parents();
  EXPECT_GT(parents[generalist], 2 * parents[specialist]);
}

// Answers with the leader's score less 1, until a detour is asked for.
v1::Expansion Stall(Gardener& garden, int most) {
  v1::Expansion next = garden.Next();
  for (int i = 0; i < most && !next.detour(); ++i, next = garden.Next()) garden.Answer(next, -1);
  return next;
}

TEST(Auto, ExploitsWhileThatPays) {
  Gardener garden("auto");
  int64_t best = garden.Seed(0);
  for (int call = 1; call <= 300; ++call) {
    const v1::Expansion next = garden.Next();
    ASSERT_EQ(ParentOf(next), best);
    const int64_t child = garden.Answer(next, call % 10 == 0 ? call : -1);
    if (call % 10 == 0) best = child;
  }
}

TEST(Auto, AfterAStallANewLineClimbsAloneAndMayTakeTheLead) {
  Gardener garden("auto");
  garden.Seed(0);
  v1::Expansion next = Stall(garden, 50);
  ASSERT_TRUE(next.detour());
  std::set<int64_t> own = {garden.Answer(next, -30)};
  for (int score = -29; score <= 1;) {
    next = garden.Next();
    if (next.population() == 1) continue;
    ASSERT_EQ(next.population(), 2);
    ASSERT_TRUE(own.contains(ParentOf(next)));
    for (const int64_t shown : next.inspiration_ids()) ASSERT_TRUE(own.contains(shown));
    own.insert(garden.Answer(next, score++));
  }
  EXPECT_THAT(garden.Parents(), Each(Key(*own.rbegin())));
  EXPECT_THAT(garden.chooser->Groups()[1].state, HasSubstr("leading"));
}

TEST(Auto, OpensNoLineThatTheBudgetCannotFinish) {
  Gardener garden("auto");
  garden.calls_left = 20;
  garden.Seed(0);
  EXPECT_FALSE(Stall(garden, 100).detour());
}

TEST(Auto, RepairsWhileRepairsWork) {
  for (const bool mends : {true, false}) {
    Gardener garden("auto");
    garden.calls_left = 1;
    garden.Seed(0);
    int repairs = 0;
    for (int call = 0, edits = 0, passes = 0; call < 300; ++call) {
      const v1::Expansion next = garden.Next();
      const bool repair = next.operator_() == v1::OPERATOR_REPAIR;
      repairs += repair ? 1 : 0;
      if (repair ? mends : ++edits % 2 == 0) {
        garden.Answer(next, ++passes % 3 == 0 ? passes : -1);
      } else {
        garden.Answer(next, Outcome::kFailed);
      }
    }
    EXPECT_TRUE(mends ? repairs > 80 : repairs < 40) << repairs;
  }
}

TEST(Auto, CrossesGainsThatWereFoundSideBySide) {
  Gardener garden("auto");
  const int64_t seed = garden.Seed(0);
  const int64_t smaller = garden.Answer(From(seed, 1), 1);
  const int64_t larger = garden.Answer(From(seed, 1), 2);
  const v1::Expansion next = garden.Next();
  EXPECT_THAT(next.parent_ids(), ElementsAre(larger, smaller));
  garden.Answer(next, 0);
  EXPECT_THAT(garden.Next().reason(), HasSubstr("which leads"));
}

TEST(Chooser, ShowsNoTwoNearDuplicates) {
  Gardener garden("flat_ucb", "prompt {inspirations: 8} search {operators {edit: 1}}");
  garden.likeness = [](int64_t a, int64_t b) { return a % 3 == b % 3 ? 0.9 : 0.5; };
  for (int i = 0; i < 9; ++i) garden.Seed(i);
  const v1::Expansion next = garden.Next();
  std::multiset<int64_t> kinds = {ParentOf(next) % 3};
  for (const int64_t id : next.inspiration_ids()) kinds.insert(id % 3);
  EXPECT_THAT(kinds, ElementsAre(0, 1, 2));
}

TEST(Chooser, AsksToSimplifyOnlyWhatHasGrown) {
  Gardener garden("refine");
  const auto operators = [&] {
    std::set<v1::Operator> seen;
    for (int i = 0; i < 300; ++i) seen.insert(garden.Next().operator_());
    return seen;
  };
  garden.Seed(0);
  EXPECT_THAT(operators(), ElementsAre(v1::OPERATOR_EDIT));
  garden.Answer(garden.Next(), 1);
  EXPECT_THAT(operators(), ElementsAre(v1::OPERATOR_EDIT, v1::OPERATOR_REWRITE));
  garden.Add({.outcome = Outcome::kPassed, .fitness = {2}, .size_bytes = 500});
  EXPECT_TRUE(operators().contains(v1::OPERATOR_SIMPLIFY));
}

TEST(Bandit, FollowsGainForCostAsThatChanges) {
  const auto cheap = Proto<v1::Generator>("name: 'cheap' weight: 1");
  const auto dear = Proto<v1::Generator>("name: 'dear' weight: 1");
  Bandit bandit;
  std::mt19937_64 random(1);
  const auto calls_to_dear = [&](double cheap_gains) {
    int calls = 0;
    for (int i = 0; i < 1000; ++i) {
      const bool is_dear = &bandit.Choose(std::vector{&cheap, &dear}, random) == &dear;
      v1::Candidate candidate;
      candidate.set_origin(v1::ORIGIN_GENERATED);
      candidate.mutable_expansion()->set_generator(is_dear ? "dear" : "cheap");
      candidate.mutable_usage()->set_cost_usd(is_dear ? 5 : 1);
      candidate.set_gained(std::bernoulli_distribution(is_dear ? 0.3 : cheap_gains)(random));
      bandit.Observe(candidate);
      calls += is_dear ? 1 : 0;
    }
    return calls;
  };
  EXPECT_LT(calls_to_dear(0.2), 150);
  calls_to_dear(0);
  EXPECT_GT(calls_to_dear(0), 700);
}

}  // namespace
}  // namespace coppice
