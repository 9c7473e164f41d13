// Stop rules, and the audit that comes before the end.
#include "tests/server/core_harness.h"

namespace coppice {
namespace {

constexpr char kHoldout[] =
    "stages {worker: 'any'} stages {name: 'unseen' worker: 'any' holdout: true} ";
constexpr char kRejected[] = "failure {kind: FAILURE_KIND_INVALID message: 'overfits'}";

class Endings : public CoreTest {
 protected:
  // Returns how many of the scores it took to end the search.
  int64_t Play(const std::vector<double>& scores) {
    for (const double score : scores) {
      if (Summary().state() == v1::PROBLEM_STATE_RUNNING) Cycle(score);
    }
    return Summary().counts().generated();
  }
};

TEST_F(Endings, TheFirstOfSeveralRulesIsNamed) {
  Begin("stop {any {patience: 5} any {threshold: 3}}");
  EXPECT_EQ(Play({1, 0, 3, 4}), 3);
  EXPECT_EQ(Summary().stop_reason(), v1::STOP_REASON_THRESHOLD);
  EXPECT_EQ(Summary().stop_rule(), "stop.any[1].threshold");
}

TEST_F(Endings, AllWaitsForEachRule) {
  Begin("stop {all {patience: 2} all {threshold: 3}}");
  EXPECT_EQ(Play({0, 0, 0, 3, 1, 1, 1}), 6);
  EXPECT_EQ(Summary().stop_rule(), "stop.all");
}

TEST_F(Endings, APlateauIsRelativeAndSurvivesARestart) {
  Begin("objective {goal: GOAL_MINIMIZE} stop {plateau {below: 0.01 over: 2}}");
  EXPECT_EQ(Play({-100, -102, -102.1}), 3);
  Restart();
  Attach();
  EXPECT_EQ(Play({-102.2, -200}), 4);
  EXPECT_EQ(Summary().stop_reason(), v1::STOP_REASON_PLATEAU);
}

TEST_F(Endings, AVetoedFinalistMakesWayForTheNext) {
  Begin(std::string(kHoldout) + "budget {candidates: 3}");
  Play({5, 9, 7});
  Judge(Acquire("v"), kRejected);
  Restart();
  Attach();
  const stored::Lease next = Acquire("v");
  EXPECT_EQ(next.task().candidate_id(), 4);
  EXPECT_EQ(Summary().state(), v1::PROBLEM_STATE_RUNNING);
  Score(next, 6);
  EXPECT_EQ(Summary().state(), v1::PROBLEM_STATE_FINISHED);
  EXPECT_EQ(Summary().best().score(), 7);
  EXPECT_EQ(Candidate(4).audit().holdout_score(), 6);
  EXPECT_EQ(Candidate(3).status(), v1::CANDIDATE_STATUS_VETOED);
  EXPECT_FALSE(Candidate(2).has_audit());
}

TEST_F(Endings, AVetoBarsWinningOnly) {
  const std::string settings = std::string(kHoldout) + "search {policy: 'refine'}";
  Begin(settings + "budget {candidates: 1}");
  Play({9});
  Judge(Acquire("v"), kRejected);
  Score(Acquire("v"), 0);
  Must(TrySubmit(settings + "budget {candidates: 2}"));
  Restart();
  Attach();
  EXPECT_EQ(Acquire("g").task().expansion().parent_ids(0), 2);
  EXPECT_EQ(database_->journal().CommonestLessons("p", v1::LESSON_KIND_FAILURE, 9).size(), 0);
}

TEST_F(Endings, ATargetReachedByAVetoedCandidateEndsNothing) {
  Begin(std::string(kHoldout) + "objective {target: 5}");
  Play({9});
  Judge(Acquire("v"), kRejected);
  Play({6});
  Score(Acquire("v"), 6);
  EXPECT_EQ(Summary().stop_reason(), v1::STOP_REASON_TARGET);
  EXPECT_EQ(Summary().best().id(), 3);
}

TEST_F(Endings, ACostlyStageRunsOnImprovementsOnly) {
  Begin("stages {worker: 'any'} stages {name: 'dear' worker: 'any' on_improvement: true}");
  Cycle(-1);
  EXPECT_FALSE(TryAcquire("v"));
  EXPECT_THAT(Candidate(2).skipped_stages(), ElementsAre("dear"));
  Cycle(1);
  Score(Acquire("v"), 100);
  EXPECT_EQ(Summary().best().score(), 1);
}

TEST_F(Endings, AWinnerMakesUpTheStagesThatItSkipped) {
  Begin("stages {worker: 'any'} stages {worker: 'any' every: 2} budget {candidates: 3}");
  Cycle(1);
  Cycle(2);
  Score(Acquire("v"), 0);
  Cycle(3);
  Judge(Acquire("v"), kRejected);
  EXPECT_EQ(Summary().state(), v1::PROBLEM_STATE_FINISHED);
  EXPECT_EQ(Summary().best().score(), 2);
}

}  // namespace
}  // namespace coppice
