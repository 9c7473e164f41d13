// What holds for every policy.
#include <cmath>
#include <set>

#include "tests/server/policy_harness.h"
#include "tests/simulation/simulation.h"

namespace coppice {
namespace {

using simulation::Families;
using simulation::ProblemFor;
using simulation::Simulation;

std::string Describe(const Chooser& chooser) {
  std::string text;
  for (const Group& group : chooser.Groups()) {
    absl::StrAppend(&text, group.name, group.state);
    for (const v1::Member& member : group.members) text += member.DebugString();
  }
  return text;
}

class EveryPolicy : public testing::TestWithParam<std::string> {
 protected:
  static Simulation Begun(size_t family, int in_flight, double (*distort)(double) = nullptr) {
    Simulation search(ProblemFor(GetParam()), Families()[family], 5, in_flight, 100'000);
    if (distort != nullptr) search.distort = distort;
    search.Begin();
    return search;
  }

  // A new chooser, shown the search's history as `revise` leaves it, and its work in flight.
  static std::unique_ptr<Chooser> Replayed(
      const Simulation& search, const std::function<void(Node&)>& revise = [](Node&) {}) {
    auto chooser = Chooser::For(ProblemFor(GetParam()));
    for (auto [node, traits] : search.observations()) {
      revise(node);
      if (node.passed()) traits.objectives = {node.fitness.score};
      chooser->Observe(node, traits);
    }
    for (const auto& [end, expansion] : search.calls_in_flight()) chooser->Start(expansion);
    return chooser;
  }

  static void ExpectHoldsTheBest(const Chooser& chooser) {
    Fitness held = {kWorst};
    for (const Group& group : chooser.Groups()) {
      for (const v1::Member& member : group.members) {
        const Node& node = chooser.history()[member.candidate_id()];
        if (node.passed()) held = std::max(held, node.fitness);
      }
    }
    ASSERT_EQ(held, chooser.history().best().fitness);
  }

  static void ExpectSound(const Chooser& chooser, const v1::Expansion& expansion) {
    std::set<int64_t> shown(expansion.parent_ids().begin(), expansion.parent_ids().end());
    shown.insert(expansion.inspiration_ids().begin(), expansion.inspiration_ids().end());
    ASSERT_EQ(shown.size(), expansion.parent_ids_size() + expansion.inspiration_ids_size());
    for (const int64_t id : shown)
      ASSERT_NE(chooser.history()[id].outcome, Node::Outcome::kUnusable) << expansion.DebugString();
    ASSERT_FALSE(expansion.reason().empty());
    ASSERT_EQ(expansion.parent_ids_size(), expansion.operator_() == v1::OPERATOR_DRAFT   ? 0
                                           : expansion.operator_() == v1::OPERATOR_CROSS ? 2
                                                                                         : 1);
  }

  Gardener garden_{GetParam()};
};

TEST_P(EveryPolicy, ReplayGivesTheSameStateAndChoices) {
  for (size_t family = 0; family < Families().size(); ++family) {
    Simulation search = Begun(family, family % 2 == 0 ? 1 : 16);
    for (int step = 1; step <= 400; ++step) {
      search.Step();
      if (step % 80 != 0) continue;
      const auto replayed = Replayed(search);
      ASSERT_EQ(Describe(*replayed), Describe(search.chooser()));
      ASSERT_EQ(replayed->IsReady(), search.chooser().IsReady());
      simulation::Random first(step);
      simulation::Random second(step);
      for (int i = 0; i < 5; ++i)
        ASSERT_EQ(search.Choose(*replayed, first).DebugString(),
                  search.Choose(search.chooser(), second).DebugString());
    }
  }
}

TEST_P(EveryPolicy, TheScaleOfScoresChangesNothing) {
  const auto parents = [](double (*distort)(double)) {
    Simulation search = Begun(3, 4, distort);
    for (int step = 0; step < 300; ++step) search.Step();
    std::vector<int64_t> ids;
    for (const auto& [node, traits] : search.observations()) ids.push_back(node.parent_id);
    return ids;
  };
  // Powers of two, so that no rounding makes new ties.
  const std::vector<int64_t> usual = parents([](double score) { return score - 2; });
  EXPECT_EQ(parents([](double score) { return std::ldexp(score - 2, -900); }), usual);
  EXPECT_EQ(parents([](double score) { return std::ldexp(score - 2, 1022); }), usual);
}

TEST_P(EveryPolicy, KeepsTheBestAndChoosesSoundlyWithManyInFlight) {
  const auto all_tie = [](double /*score*/) { return -3.0; };
  for (const size_t family : {0, 4, 6}) {
    Simulation search = Begun(family, 100, family == 0 ? +all_tie : nullptr);
    for (int step = 0; step < 600 && !HasFatalFailure(); ++step) {
      search.Step();
      if (step % 7 != 0) continue;
      ExpectHoldsTheBest(search.chooser());
      for (const auto& [end, expansion] : search.calls_in_flight())
        ExpectSound(search.chooser(), expansion);
    }
  }
}

TEST_P(EveryPolicy, MakesSenseOfARevisedHistory) {
  Simulation search = Begun(6, 8);
  for (int step = 0; step < 500; ++step) search.Step();
  const int64_t best = search.chooser().history().best().id;
  const auto vetoed = [&](Node& node) {
    if (node.id == best || node.id % 3 == 1) node.outcome = Node::Outcome::kUnusable;
  };
  const auto reversed = [](Node& node) {
    node.fitness.score = node.passed() ? -node.fitness.score : kWorst;
  };
  for (const auto& chooser : {Replayed(search, vetoed), Replayed(search, reversed)}) {
    EXPECT_NE(chooser->history().best().id, best);
    ExpectHoldsTheBest(*chooser);
    simulation::Random random(1);
    for (int i = 0; i < 200; ++i) ExpectSound(*chooser, search.Choose(*chooser, random));
  }
}

TEST_P(EveryPolicy, AbandonedWorkLeavesNoTrace) {
  Simulation search = Begun(0, 1);
  for (int step = 0; step < 100; ++step) search.Step();
  const auto chooser = Replayed(search);
  simulation::Random random(1);
  std::vector<v1::Expansion> started;
  for (int i = 0; i < 50; ++i)
    chooser->Start(started.emplace_back(search.Choose(*chooser, random)));
  for (const v1::Expansion& expansion : started) chooser->Stop(expansion);
  simulation::Random same = random;
  EXPECT_EQ(Describe(*chooser), Describe(search.chooser()));
  EXPECT_EQ(search.Choose(*chooser, random).DebugString(),
            search.Choose(search.chooser(), same).DebugString());
}

TEST_P(EveryPolicy, DraftsWithNothingAndRepairsAFailedSeed) {
  garden_.Seed(Node::Outcome::kUnusable);
  EXPECT_EQ(garden_.Next().operator_(), v1::OPERATOR_DRAFT);
  const int64_t failed = garden_.Seed(Node::Outcome::kFailed);
  const v1::Expansion repair = garden_.Next();
  EXPECT_EQ(repair.operator_(), v1::OPERATOR_REPAIR);
  EXPECT_THAT(repair.parent_ids(), ElementsAre(failed));
}

TEST_P(EveryPolicy, ExtendsPartialWorkStepByStep) {
  std::map<int64_t, int> steps = {{garden_.Seed(Node::Outcome::kPartial), 1}};
  int furthest = 0;
  for (int call = 0; call < 30; ++call) {
    const v1::Expansion next = garden_.Next();
    if (next.operator_() == v1::OPERATOR_REPAIR || call % 3 == 2) {
      garden_.Answer(next, Node::Outcome::kFailed);
      continue;
    }
    ASSERT_EQ(next.operator_(), v1::OPERATOR_EXTEND);
    const int step = steps[ParentOf(next)] + 1;
    furthest = std::max(furthest, steps[garden_.Answer(next, Node::Outcome::kPartial)] = step);
  }
  // Independent samples never build on each other.
  EXPECT_GE(furthest, GetParam() == "best_of_n" ? 2 : GetParam() == "refine" ? 3 : 8);
}

TEST_P(EveryPolicy, BeatsIndependentSamples) {
  if (GetParam() == "best_of_n") return;
  const auto progress = [](const std::string& policy) {
    double total = 0;
    for (const auto& family : Families()) {
      Simulation search(ProblemFor(policy), family, 1, 4, 400);
      search.Begin();
      for (int step = 0; step < 400; ++step) search.Step();
      total += search.Progress();
    }
    return total;
  };
  EXPECT_GT(progress(GetParam()), progress("best_of_n"));
}

INSTANTIATE_TEST_SUITE_P(All, EveryPolicy, testing::ValuesIn(PolicyNames()),
                         [](const auto& each) { return each.param; });

}  // namespace
}  // namespace coppice
