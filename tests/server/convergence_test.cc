#include "server/convergence/monitor.h"
#include "server/convergence/repair_odds.h"
#include "server/convergence/signal_quality.h"
#include "tests/server/core_harness.h"

namespace coppice {
namespace {

using ::testing::Not;

Step Pass(double score) {
  return {.outcome = Outcome::kPassed,
          .fitness = {score},
          .distance = {1, v1::DISTANCE_BASIS_BEST, -score}};
}

Step Fail(uint64_t signature, double failing_tests = 1) {
  return {.outcome = Outcome::kFailed,
          .distance = {0, v1::DISTANCE_BASIS_FAILING_TESTS, failing_tests},
          .signature = signature + 10};
}

v1::Convergence After(const std::vector<Step>& steps, int times = 1) {
  Monitor monitor;
  monitor.Observe(Pass(5));
  for (int i = 0; i < times; ++i) {
    for (const Step& step : steps) monitor.Observe(step);
  }
  return monitor.Report(5);
}

TEST(Monitor, OneFailureThatKeepsComingBackDiverges) {
  EXPECT_EQ(After({Fail(1)}, 2).diagnosis(), v1::DIAGNOSIS_CONVERGING);
  EXPECT_EQ(After({Fail(1)}, 3).diagnosis(), v1::DIAGNOSIS_DIVERGING);
  EXPECT_FALSE(After({Fail(1)}, 11).diverged());
  EXPECT_TRUE(After({Fail(1)}, 12).diverged());
  EXPECT_TRUE(After({Fail(1), Pass(4)}, 12).diverged());
}

TEST(Monitor, AFailureThatProgressHasFollowedMustComeBackInARow) {
  std::vector<Step> steps = {Fail(1), Pass(6)};
  for (int i = 0; i < 15; ++i) steps.insert(steps.end(), {Fail(1), Pass(4)});
  EXPECT_FALSE(After(steps).diverged());
  steps.insert(steps.end(), 12, Fail(1));
  EXPECT_TRUE(After(steps).diverged());
}

TEST(Monitor, ARepeatCountsAsTheFailureBeforeIt) {
  EXPECT_EQ(After({Fail(1), {}, {}}).like_failures(), 3);
}

TEST(Monitor, FewerFailingTestsAreProgress) {
  std::vector<Step> steps;
  for (int failing = 40; failing > 0; --failing) steps.push_back(Fail(1, failing));
  const v1::Convergence report = After(steps);
  EXPECT_EQ(report.diagnosis(), v1::DIAGNOSIS_CONVERGING);
  EXPECT_EQ(report.basis(), v1::DISTANCE_BASIS_FAILING_TESTS);
  EXPECT_EQ(report.distance(), 1);
}

TEST(Monitor, AFlukeDoesNotHideAFallingDistance) {
  std::vector<Step> steps = {Fail(1, 40), Fail(2, 1)};
  for (int failing = 39; failing > 1; --failing) steps.push_back(Fail(1, failing));
  EXPECT_FALSE(After(steps).diverged());
}

TEST(Monitor, SetbacksBetweenGainsNeverDiverge) {
  Monitor monitor;
  for (int i = 0; i < 100; ++i) {
    for (const Step& step : {Pass(i), Fail(1), Fail(1), Pass(i - 3)}) {
      monitor.Observe(step);
      ASSERT_EQ(monitor.Report(i).diagnosis(), v1::DIAGNOSIS_CONVERGING) << i;
    }
  }
}

TEST(Monitor, TellsOscillationStallAndDriftApart) {
  EXPECT_EQ(After({Fail(1), Fail(2)}, 2).diagnosis(), v1::DIAGNOSIS_OSCILLATING);
  const v1::Convergence stalled = After({Pass(4)}, 9);
  EXPECT_EQ(stalled.diagnosis(), v1::DIAGNOSIS_STALLED);
  EXPECT_THAT(stalled.evidence(), HasSubstr("no progress in 9 results"));
  const v1::Convergence drift = After({Pass(4), Pass(3), Pass(2), Pass(1), Pass(0)});
  EXPECT_EQ(drift.diagnosis(), v1::DIAGNOSIS_DIVERGING);
  EXPECT_EQ(drift.distance(), 5);
  EXPECT_FALSE(drift.diverged());
}

TEST(RepairOdds, AFailureThatIsUsuallyMendedIsWorthMoreTries) {
  RepairOdds odds;
  int64_t last = 0;
  const auto add = [&](Step step, int64_t parent) {
    step.id = ++last;
    step.parent_id = parent;
    odds.Observe(step);
    return last;
  };
  for (int i = 0; i < 10; ++i) {
    add(Pass(0), add(Fail(1), 0));
    add(Fail(2), add(Fail(2), 0));
    add(Pass(0), 0);
  }
  EXPECT_TRUE(odds.Pays(add(Fail(1), 0)));
  EXPECT_FALSE(odds.Pays(add(Fail(2), 0)));
  const int64_t unknown = add(Fail(3), 0);
  EXPECT_TRUE(odds.Pays(unknown));
  EXPECT_FALSE(odds.Pays(add(Fail(3), add(Fail(3), add(Fail(3), add(Fail(3), unknown))))));
}

TEST(SignalMeter, MeasuresMendsBitsAndTokens) {
  const auto problem = Proto<v1::Problem>("stages {name: 's'}");
  SignalMeter meter(problem);
  const auto add = [&](int id, int parent, const std::string& signature) {
    meter.Observe(Proto<v1::Candidate>(absl::StrCat(
        "id: ", id, " parent_ids: ", parent, " origin: ORIGIN_GENERATED usage {input_tokens: 50} ",
        signature.empty()
            ? "score: 1"
            : "failure {kind: FAILURE_KIND_CRASH stage: 's' signature: '" + signature + "'}")));
  };
  add(1, 0, "a");
  add(2, 1, "a");
  add(3, 2, "b");
  add(4, 3, "c");
  EXPECT_EQ(meter.Report().at(0).mends(), 0);
  add(5, 4, "");
  const v1::SignalQuality quality = meter.Report().at(0);
  EXPECT_EQ(quality.bits(), 1.5);
  EXPECT_EQ(quality.mend_chance(), 0.75);
  EXPECT_EQ(quality.repeats(), 1);
  EXPECT_EQ(quality.tokens_per_mend(), 200.0 / 3);
}

class Recovering : public CoreTest {
 protected:
  v1::Expansion FailOnce() {
    const stored::Lease lease = Acquire("g");
    Propose(lease, absl::StrCat("x = ", ++requests_));
    Judge(Acquire("v"), "failure {kind: FAILURE_KIND_INVALID message: 'no'}");
    return lease.task().expansion();
  }
};

TEST_F(Recovering, WarnsThenRefreshesThenStopsAcrossRestarts) {
  Begin("search {policy: 'refine'}");
  FailOnce();
  EXPECT_TRUE(Summary().warnings().empty());
  FailOnce();
  EXPECT_EQ(Summary().warnings(0).kind(), v1::WARNING_KIND_REPEATED_FAILURE);
  FailOnce();
  EXPECT_THAT(FailOnce().parent_ids(), ElementsAre(1));
  EXPECT_TRUE(FailOnce().fresh());
  while (Summary().state() == v1::PROBLEM_STATE_RUNNING) {
    Restart();
    Attach();
    FailOnce();
  }
  EXPECT_EQ(Summary().stop_reason(), v1::STOP_REASON_DIVERGED);
  EXPECT_EQ(Summary().stop_rule(), "stop.divergence");
  EXPECT_EQ(Summary().counts().generated(), 8);

  Must(TrySubmit("search {policy: 'refine'} budget {candidates: 200}"));
  EXPECT_THAT(FailOnce().reason(), Not(HasSubstr("fresh context")));
  EXPECT_EQ(Summary().state(), v1::PROBLEM_STATE_RUNNING);
}

TEST_F(Recovering, OtherPoliciesGoOnToTheirBudget) {
  Begin("budget {candidates: 30}");
  for (int i = 0; i < 30; ++i) FailOnce();
  EXPECT_TRUE(Summary().convergence().diverged());
  EXPECT_EQ(Summary().stop_reason(), v1::STOP_REASON_BUDGET);
}

}  // namespace
}  // namespace coppice
