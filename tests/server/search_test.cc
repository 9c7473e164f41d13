#include "tests/server/core_harness.h"

namespace coppice {
namespace {

using Searching = CoreTest;

TEST_F(Searching, SeedsAreVerifiedBeforeAnyGeneration) {
  Must(TrySubmit(""));
  Attach();
  EXPECT_FALSE(TryAcquire("g"));
  Judge(Acquire("v"), "failure {kind: FAILURE_KIND_CRASH}");
  EXPECT_THAT(Acquire("g").task().expansion().parent_ids(), ElementsAre(1));
  EXPECT_EQ(Summary().warnings(0).kind(), v1::WARNING_KIND_SEED_FAILED);
}

TEST_F(Searching, AThresholdPrunesAndTheLastStageScores) {
  Begin(
      "objective {goal: GOAL_MINIMIZE} stages {worker: 'any' threshold: 5} stages {worker: 'any'}");
  const int64_t pruned = Propose(Acquire("g"), "x = 1");
  Score(Acquire("v"), 6);
  EXPECT_EQ(Candidate(pruned).failure().kind(), v1::FAILURE_KIND_BELOW_THRESHOLD);
  EXPECT_FALSE(TryAcquire("v"));

  const int64_t kept = Propose(Acquire("g"), "x = 2");
  Score(Acquire("v"), 5);
  EXPECT_FALSE(Candidate(kept).has_score());
  Score(Acquire("v"), -7);
  EXPECT_EQ(Summary().best().score(), -7);
}

TEST_F(Searching, AnEarlierStagesScoreDoesNotStandInForTheLast) {
  Begin("stages {worker: 'any'} stages {worker: 'any'}");
  const int64_t id = Propose(Acquire("g"), "x = 1");
  Score(Acquire("v"), 9);
  Judge(Acquire("v"), "metrics {key: 'other' value: 1}");
  EXPECT_EQ(Candidate(id).failure().kind(), v1::FAILURE_KIND_BAD_RESULT);
}

TEST_F(Searching, ADuplicatePointsToItsOriginalAndIsNotVerified) {
  Begin();
  const int64_t id = Propose(Acquire("g"), "x=0  # the seed again");
  EXPECT_EQ(Candidate(id).duplicate_of(), 1);
  EXPECT_FALSE(TryAcquire("v"));
  EXPECT_EQ(Summary().counts().duplicate(), 1);
}

TEST_F(Searching, ASecondMetricBreaksTies) {
  Begin("objective {tie_break {metric: 'size' goal: GOAL_MINIMIZE}}");
  for (const char* content : {"x = 1000", "x = 10", "x = 100"}) {
    Propose(Acquire("g"), content);
    Score(Acquire("v"), 1);
  }
  EXPECT_EQ(Summary().best().id(), 3);
  EXPECT_EQ(Select("by {score {}} finalists: 2").winner_id(), 3);
}

TEST_F(Searching, PatienceCountsFromTheLastImprovement) {
  Begin("stop {patience: 2}");
  for (const double score : {-1, 1, 1}) Cycle(score);
  EXPECT_EQ(Summary().state(), v1::PROBLEM_STATE_RUNNING);
  Cycle(0);
  EXPECT_EQ(Summary().stop_reason(), v1::STOP_REASON_PATIENCE);
}

TEST_F(Searching, TheTargetEndsItWithWorkInFlight) {
  Begin("objective {target: 5}");
  const stored::Lease in_flight = Acquire("g");
  Cycle(5);
  EXPECT_EQ(Summary().stop_reason(), v1::STOP_REASON_TARGET);
  EXPECT_FALSE(Beat(in_flight));
  EXPECT_EQ(Candidate(Propose(in_flight, "paid = 1")).status(), v1::CANDIDATE_STATUS_PENDING);
}

TEST_F(Searching, TheClockRunsOnlyWhileTheSearchDoes) {
  Begin("budget {time {seconds: 60}}");
  Wait(absl::Seconds(40));
  Must(AsOwner([](Search& search) { return search.Pause(""); }));
  Wait(absl::Hours(1));
  Must(AsOwner(&Search::Resume));
  now_ += absl::Hours(1);
  Restart();
  Wait(absl::Seconds(19));
  EXPECT_EQ(Summary().state(), v1::PROBLEM_STATE_RUNNING);
  EXPECT_EQ(core_->NextWake(), now_ + absl::Seconds(1));
  Wait(absl::Seconds(1));
  EXPECT_EQ(Summary().stop_reason(), v1::STOP_REASON_BUDGET);
}

TEST_F(Searching, ARaisedBudgetReopensIt) {
  Begin("budget {tokens: 250}");
  Cycle(1);
  Cycle(2);
  EXPECT_EQ(Summary().stop_reason(), v1::STOP_REASON_BUDGET);
  const auto raise = [&](const char* budget) {
    return AsOwner([&](Search& search) { return search.RaiseBudget(Proto<v1::Budget>(budget)); });
  };
  EXPECT_FALSE(raise("tokens: 10").ok());
  Must(raise("tokens: 300"));
  Cycle(3);
  EXPECT_EQ(Summary().stop_reason(), v1::STOP_REASON_BUDGET);
}

TEST_F(Searching, ProblemsShareTheWorkers) {
  Must(TrySubmit("name: 'other'"));
  Begin();
  const stored::Lease slow = Acquire("g");
  for (int i = 1; i <= 3; ++i) {
    const stored::Lease quick = Acquire("g");
    EXPECT_NE(quick.problem_id(), slow.problem_id());
    Propose(quick, absl::StrCat("x = ", i));
  }
}

TEST_F(Searching, GeneratorsTakeTurnsUnlessOneHasNoWorker) {
  Begin(
      "generators {name: 'a' worker: 'any'} generators {worker: 'absent'} generators {name: 'b' "
      "worker: 'any'}");
  for (const char* name : {"a", "b", "a"})
    EXPECT_EQ(Acquire("g").task().expansion().generator(), name);
  EXPECT_THAT(Summary().waiting_for_workers(), ElementsAre(HasSubstr("`absent`")));
}

TEST_F(Searching, FaultsBackOffAndThenPauseIt) {
  Begin("stop {faults: 3}");
  for (const absl::Duration pause : {absl::Milliseconds(500), absl::Seconds(1)}) {
    Break(Acquire("g"));
    Wait(pause - absl::Milliseconds(1));
    EXPECT_FALSE(TryAcquire("g"));
    Wait(absl::Milliseconds(1));
  }
  Break(Acquire("g"));
  EXPECT_EQ(Summary().pause_reason(), v1::PAUSE_REASON_FAULT);
  EXPECT_EQ(Summary().counts().generated(), 0);
  Must(AsOwner(&Search::Resume));
  EXPECT_TRUE(TryAcquire("g"));
}

TEST_F(Searching, CallsThatFailSideBySideCountOnce) {
  Begin("stop {faults: 2}");
  for (const stored::Lease& lease : {Acquire("g"), Acquire("g"), Acquire("g")}) Break(lease);
  EXPECT_EQ(Summary().state(), v1::PROBLEM_STATE_RUNNING);
}

TEST_F(Searching, ACandidateThatKeepsKillingWorkersIsSetAside) {
  Begin();
  const int64_t id = Propose(Acquire("g"), "x = 1");
  for (int i = 0; i < 3; ++i) {
    EXPECT_EQ(Acquire("v").task().candidate_id(), id);
    Wait(absl::Seconds(101));
    Attach();
  }
  EXPECT_EQ(Candidate(id).failure().kind(), v1::FAILURE_KIND_SET_ASIDE);
  EXPECT_THAT(Candidate(id).failure().message(), HasSubstr("3 workers were lost"));
}

TEST_F(Searching, ABrokenStagePausesItRatherThanSetAllAside) {
  Begin("stop {faults: 1}");
  for (const char* content : {"x = 1", "x = 2"}) {
    Propose(Acquire("g"), content);
    Break(Acquire("v"));
  }
  EXPECT_EQ(Candidate(2).failure().kind(), v1::FAILURE_KIND_SET_ASIDE);
  EXPECT_EQ(Candidate(3).status(), v1::CANDIDATE_STATUS_PENDING);
  EXPECT_EQ(Summary().pause_reason(), v1::PAUSE_REASON_FAULT);
}

TEST_F(Searching, AConstantScoreIsWarnedOfUntilItChanges) {
  Begin();
  for (int i = 0; i < 4; ++i) Cycle(0);
  EXPECT_EQ(Summary().warnings(0).kind(), v1::WARNING_KIND_CONSTANT_SCORE);
  Cycle(-1);
  EXPECT_TRUE(Summary().warnings().empty());
}

TEST_F(Searching, ChangedScoringIsRefusedOrRescoredButNeverMixed) {
  Begin();
  Cycle(9);
  Propose(Acquire("g"), "y = 1");
  const stored::Lease stale = Acquire("v");
  const std::string changed = "stages {worker: 'any' timeout {seconds: 500}}";
  const absl::Status refusal = TrySubmit(changed).status();
  EXPECT_EQ(ReasonOf(refusal), v1::ERROR_REASON_SCORING_CHANGED);
  EXPECT_THAT(MessageOf(refusal), HasSubstr("stages[0].timeout"));

  EXPECT_TRUE(Must(TrySubmit(changed, true)).rescored());
  Score(stale, 99);
  EXPECT_FALSE(Summary().has_best());
  EXPECT_FALSE(TryAcquire("g"));
  for (const double score : {3, 1, 2}) Score(Acquire("v"), score);
  EXPECT_EQ(Summary().best().id(), 1);
  EXPECT_EQ(Summary().counts().passed(), 2);
  EXPECT_EQ(Summary().counts().pending(), 0);
  EXPECT_EQ(database_->journal().GetVerdicts(1, 2).size(), 2U);
}

TEST_F(Searching, AResumedSearchChoosesAsAnUnbrokenOneDoes) {
  std::map<std::string, std::vector<std::string>> choices;
  for (const std::string name : {"unbroken", "resumed"}) {
    Begin(absl::StrCat("name: '", name, "' search {seed: 5} budget {candidates: 40}"));
    for (int i = 0; i < 20; ++i) {
      for (const stored::Lease& lease : {Acquire("g"), Acquire("g")}) {
        choices[name].push_back(lease.task().expansion().DebugString());
        Propose(lease, absl::StrCat("x = ", choices[name].size()));
      }
      if (name == "resumed") Restart();
      Attach();
      const stored::Lease first = Acquire("v");
      Score(Acquire("v"), i * 7 % 11);
      Score(first, i * 5 % 13);
    }
  }
  EXPECT_EQ(choices["resumed"], choices["unbroken"]);
}

}  // namespace
}  // namespace coppice
