// Selections, ladders, rounds and doubtful gates within a search.
#include <algorithm>

#include "tests/server/core_harness.h"

namespace coppice {
namespace {

using ::testing::Contains;

constexpr char kFails[] = "failure {kind: FAILURE_KIND_INVALID message: 'test_a broke'}";
constexpr char kVote[] = "selection {by {vote {judge {worker: 'any'}}}} ";

class Selecting : public CoreTest {
 protected:
  void Play(const std::string& settings, const std::vector<double>& scores) {
    Begin(absl::StrCat(settings, " budget {candidates: ", scores.size(), "}"));
    Register("j", v1::ROLE_JUDGE, 8);
    for (const double score : scores) Cycle(score);
  }

  // Returns how many comparisons there were.
  int PreferNewest() {
    int judged = 0;
    for (; const MaybeLease lease = TryAcquire("j"); ++judged)
      Choose(*lease, std::ranges::max(lease->task().trial().candidate_ids()));
    return judged;
  }

  bool IsFinished() { return Summary().state() == v1::PROBLEM_STATE_FINISHED; }
};

TEST_F(Selecting, AVoteGoesOnFromItsBallotsAfterARestart) {
  Play(kVote, {9, 5});
  Choose(Acquire("j"), 3);
  Choose(Acquire("j"), 3);
  Restart();
  Register("j", v1::ROLE_JUDGE, 8);
  EXPECT_EQ(Selection().state(), v1::SELECTION_STATE_RUNNING);
  EXPECT_EQ(PreferNewest(), 1);
  EXPECT_TRUE(IsFinished());
  EXPECT_EQ(Summary().best().id(), 3);
  EXPECT_EQ(Selection().trials(), 3);
}

TEST_F(Selecting, OneOnRequestLeavesTheSearchAlone) {
  Begin();
  Register("j", v1::ROLE_JUDGE, 8);
  Cycle(9);
  Cycle(5);
  Select("by {vote {judge {worker: 'any'}}}");
  PreferNewest();
  EXPECT_EQ(Selection().winner_id(), 3);
  EXPECT_EQ(Summary().best().id(), 2);
  EXPECT_TRUE(TryAcquire("g"));
}

TEST_F(Selecting, NoiseUnseatsTheLuckiest) {
  Play("selection {by {confirm {}}}", {9, 5});
  for (int run = 0; const MaybeLease lease = TryAcquire("v"); ++run)
    Score(*lease, (lease->task().candidate_id() == 3 ? 5 : 1) + (run % 2 == 0 ? 0.1 : -0.1));
  EXPECT_TRUE(IsFinished());
  EXPECT_EQ(Summary().best().id(), 3);
  EXPECT_NEAR(Summary().best().score(), 5, 1e-9);
  EXPECT_LT(Summary().best().interval().low(), 5);
  EXPECT_EQ(Summary().counts().generated(), 2);
}

TEST_F(Selecting, AWinnerThatFailsTheHoldoutMakesWay) {
  Play(std::string(kVote) + "stages {worker: 'any'} stages {worker: 'any' holdout: true}", {9, 5});
  Score(Acquire("v"), 8);  // the leader's holdout
  PreferNewest();
  const stored::Lease audit = Acquire("v");
  EXPECT_EQ(audit.task().candidate_id(), 3);
  Judge(audit, kFails);
  PreferNewest();
  EXPECT_TRUE(IsFinished());
  EXPECT_EQ(Summary().best().id(), 2);
}

TEST_F(Selecting, APersonChoosesAmongTheFinalists) {
  Play("selection {by {human {}} finalists: 2}", {9, 5});
  EXPECT_TRUE(Summary().awaits_person());
  EXPECT_THAT(MessageOf(Decide("kind: DECISION_KIND_CHOOSE candidate_id: 1").status()),
              HasSubstr("not among the finalists"));
  Must(Decide("kind: DECISION_KIND_CHOOSE candidate_id: 3 why: 'simpler'"));
  EXPECT_TRUE(IsFinished());
  EXPECT_THAT(Selection().evidence(), Contains("human: owner chose #3: simpler"));
}

TEST_F(Selecting, SignOffHoldsTheEndAndARejectionBringsTheNext) {
  Play("selection {sign_off: true}", {9, 5});
  EXPECT_TRUE(Summary().awaits_person() && Summary().best().unapproved());
  Must(Decide("kind: DECISION_KIND_REJECT"));
  Restart();
  EXPECT_FALSE(IsFinished());
  EXPECT_EQ(Selection().winner_id(), 3);
  Must(Decide("kind: DECISION_KIND_APPROVE"));
  EXPECT_TRUE(IsFinished());
  EXPECT_FALSE(Summary().best().unapproved());
}

TEST_F(Selecting, WhenAllFailADoubtfulGateAllGoOnUntilOnePasses) {
  Begin(
      "stages {name: 'doubt' worker: 'any' doubtful: true} stages {worker: 'any'} budget "
      "{candidates: 2}");
  for (const char* content : {"x = 1", "x = 2"}) {
    Propose(Acquire("g"), content);
    Judge(Acquire("v"), kFails);
  }
  for (const double score : {4, 7}) Score(Acquire("v"), score);
  EXPECT_THAT(Summary().best().waived(), ElementsAre("doubt"));
  EXPECT_THAT(Selection().cautions(), Contains(HasSubstr("so all went on")));

  Must(AsOwner(
      [](Search& search) { return search.RaiseBudget(Proto<v1::Budget>("candidates: 3")); }));
  Cycle(0);
  Score(Acquire("v"), 1);
  EXPECT_EQ(Summary().best().id(), 4);
  EXPECT_EQ(Candidate(3).status(), v1::CANDIDATE_STATUS_FAILED);
}

TEST_F(Selecting, RatingsDriveASearchWithNoVerifier) {
  Begin("stages {tournament {judge {worker: 'any'}}} budget {candidates: 3}");
  Register("j", v1::ROLE_JUDGE, 8);
  for (const char* content : {"x = 1", "x = 2", "x = 3"}) {
    Propose(Acquire("g"), content);
    EXPECT_GE(PreferNewest(), 2);
  }
  EXPECT_TRUE(IsFinished());
  EXPECT_EQ(Summary().best().id(), 4);
  EXPECT_EQ(Candidate(4).matches(), 3);
  EXPECT_LT(Candidate(1).score(), 1200);
}

TEST_F(Selecting, ACostlyStageGetsTheTopOfEachRoundWithinItsBudget) {
  Begin("stages {worker: 'any'} stages {worker: 'any' round {size: 2 top: 1 budget: 2}}");
  for (const double measured : {50, 20}) {
    Cycle(100 - measured);
    Cycle(1);
    EXPECT_FALSE(TryAcquire("g"));
    const stored::Lease experiment = Acquire("v");
    EXPECT_EQ(Candidate(experiment.task().candidate_id()).score(), 100 - measured);
    EXPECT_FALSE(TryAcquire("v"));
    Score(experiment, measured);
  }
  EXPECT_TRUE(IsFinished());
  EXPECT_EQ(Summary().best().id(), 2);
  EXPECT_EQ(Summary().best().score(), 50);
}

TEST_F(Selecting, AnImportedScoreIsTakenWithNoVerification) {
  Begin();
  Entry entry = EntryFor("x = 7");
  entry.candidate.set_origin(v1::ORIGIN_SUBMITTED);
  (*entry.candidate.mutable_metrics())["score"] = 7;
  Must(AsOwner([&](Search& search) { return search.Submit(entry); }));
  EXPECT_FALSE(TryAcquire("v"));
  EXPECT_EQ(Summary().best().score(), 7);
}

TEST_F(Selecting, ALeapIsFlaggedAndSteadyGainsAreNot) {
  Play("", {1, 2, 3, 4, 5, 6, 500});
  EXPECT_FALSE(Candidate(7).leap());
  EXPECT_TRUE(Candidate(8).leap());
  EXPECT_THAT(Selection().cautions(), Contains(HasSubstr("leapt")));
}

TEST_F(Selecting, SamplingStopsWhenItBringsNoNewClass) {
  Begin("search {policy: 'best_of_n'} stop {repeats: 6}");
  Cycle(1);
  for (int i = 0; i < 5; ++i) Propose(Acquire("g"), "x = 0");
  EXPECT_THAT(Summary().warnings(),
              Contains(::testing::Property(&v1::Warning::kind, v1::WARNING_KIND_NO_NEW_CLASSES)));
  Propose(Acquire("g"), "x = 0");
  EXPECT_EQ(Summary().stop_reason(), v1::STOP_REASON_REPEATS);
}

}  // namespace
}  // namespace coppice
