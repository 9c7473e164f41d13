#include "tests/durability/trial.h"
#include "tests/support.h"

namespace coppice::durability {
namespace {

TEST(Storm, BreaksNoPromise) {
  std::map<std::string, int64_t> tally;
  for (uint64_t seed = 1; seed <= 40; ++seed) {
    const Findings findings = RunTrial(seed);
    EXPECT_THAT(findings.violations, testing::IsEmpty()) << "./dev storm " << seed << " " << seed;
    for (const auto& [what, count] : findings.tally) tally[what] += count;
  }
  for (const char* what :
       {"kills", "power cuts", "commits failed", "starts failed", "full disks", "clock jumps",
        "messages lost", "grants repeated", "repeated results", "late results", "leases lost",
        "workers killed", "rescorings", "decisions to veto", "decisions to overrule",
        "decisions to pin", "decisions to ban", "decisions to unban", "decisions to reject"})
    EXPECT_GT(tally[what], 0) << "the storm has no " << what;
}

TEST(Storm, ASeedReplays) {
  const Findings first = RunTrial(7);
  const Findings again = RunTrial(7);
  EXPECT_EQ(first.digest, again.digest);
  EXPECT_EQ(first.tally, again.tally);
  EXPECT_NE(first.digest, RunTrial(8).digest);
}

class PlantedBug : public testing::TestWithParam<std::pair<Bug, Checker>> {};

TEST_P(PlantedBug, IsCaughtByItsChecker) {
  const auto [bug, checker] = GetParam();
  uint64_t seed = 1;
  while (seed <= 100 && !RunTrial(seed, bug).violations.contains(checker)) ++seed;
  EXPECT_LE(seed, 100U);
}

INSTANTIATE_TEST_SUITE_P(Storm, PlantedBug,
                         testing::Values(std::pair(Bug::kSkipsSync, Checker::kDurable),
                                         std::pair(Bug::kForgetsReports, Checker::kOnce),
                                         std::pair(Bug::kDropsLateResults, Checker::kPaid),
                                         std::pair(Bug::kForgetsReserves, Checker::kReserved),
                                         std::pair(Bug::kCountsDowntime, Checker::kLeases),
                                         std::pair(Bug::kLosesEvents, Checker::kEvents),
                                         std::pair(Bug::kForgetsRequests, Checker::kRequests),
                                         std::pair(Bug::kLosesLedgerRows, Checker::kSound),
                                         std::pair(Bug::kKeepsLessons, Checker::kDerived),
                                         std::pair(Bug::kKeepsApproaches, Checker::kDerived),
                                         std::pair(Bug::kNeverExpires, Checker::kEnds)));

}  // namespace
}  // namespace coppice::durability
