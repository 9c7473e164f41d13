#include "client/worker/verifiers/regression.h"

#include "tests/support.h"

namespace coppice {
namespace {

using ::testing::Pair;
using ::testing::UnorderedElementsAre;

TEST(Regression, ReadsTheLogsOfCommonRunners) {
  EXPECT_THAT(TestsInLog("test_a (m.T.test_a) ... ok\nFAILED t/x.py::test_b - assert 1 == 2\n[     "
                         "  OK ] Suite.C (0 ms)\n"
                         "--- FAIL: TestD (0.00s)\ntest e::f ... ok\nnot ok 3 - g\nall is ok\n"),
              UnorderedElementsAre(Pair("test_a (m.T.test_a)", true), Pair("t/x.py::test_b", false),
                                   Pair("Suite.C", true), Pair("TestD", false), Pair("e::f", true),
                                   Pair("g", false)));
}

TEST(Regression, FindsUnittestsResultAfterADocstringOrOutput) {
  EXPECT_THAT(
      TestsInLog(
          "test_a (m.T)\nAdds. ... ok\ntest_b (m.T) ... WARNING:root:hi\nok\n"
          "test_c (m.T) ... skipped 'no'\ntest_d (m.T)\nFails. ... FAIL\nFAIL: test_d (m.T)\n"),
      UnorderedElementsAre(Pair("test_a (m.T)", true), Pair("test_b (m.T)", true),
                           Pair("test_d (m.T)", false)));
}

TEST(Regression, AFailureCountsThoughItsPassWasNotSeen) {
  EXPECT_THAT(CompareWith(BaselineOf({{true, {{"seen", true}}}}),
                          {false, {{"seen", true}, {"unseen", false}}})
                  .broken,
              ElementsAre("unseen"));
}

TEST(Regression, OnlyTestsThatAlwaysPassedCanBreak) {
  const v1::Baseline baseline =
      BaselineOf({{false, {{"steady", true}, {"flaky", true}, {"bug", false}}},
                  {false, {{"steady", true}, {"flaky", false}, {"bug", false}}}});
  const Regressions mended =
      CompareWith(baseline, {false, {{"steady", true}, {"flaky", false}, {"bug", true}}});
  EXPECT_TRUE(mended.broken.empty() && !mended.command_broken);
  EXPECT_EQ(mended.fixed, 1);
  EXPECT_THAT(CompareWith(baseline, {false, {{"steady", false}}}).broken, ElementsAre("steady"));
}

TEST(Regression, EndingTheRunEarlyIsNoPass) {
  EXPECT_THAT(CompareWith(BaselineOf({{true, {{"steady", true}}}}), {true, {}}).broken,
              ElementsAre("steady"));
}

TEST(Regression, ARunnerMayNameOnlyFailuresOrNothing) {
  const v1::Baseline failures = BaselineOf({{false, {{"bug", false}}}});
  EXPECT_EQ(CompareWith(failures, {true, {}}).fixed, 1);
  EXPECT_THAT(CompareWith(failures, {false, {{"other", false}}}).broken, ElementsAre("other"));
  const Regressions crashed = CompareWith(failures, {false, {}});
  EXPECT_TRUE(crashed.command_broken);
  EXPECT_EQ(crashed.fixed, 0);
  EXPECT_TRUE(CompareWith(BaselineOf({{true, {}}}), {false, {}}).command_broken);
}

}  // namespace
}  // namespace coppice
