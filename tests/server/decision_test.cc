// What an owner's decisions do to a search.
#include <algorithm>

#include "tests/server/core_harness.h"

namespace coppice {
namespace {

using Deciding = CoreTest;

constexpr char kChain[] = "search {policy: 'refine'} stop {divergence: false}";

TEST_F(Deciding, AVetoedCandidateNeitherWinsNorIsBuiltOn) {
  for (const char* policy : {"auto", "refine", "puct", "ab_mcts", "islands"}) {
    Begin(absl::StrCat("name: '", policy, "' search {policy: '", policy,
                       "'} stop {divergence: false} budget {candidates: 13}"));
    Cycle(100);
    Must(Do([&] {
      return Must(core_->Find(policy))
          ->Decide(Proto<v1::Decision>("kind: DECISION_KIND_VETO candidate_id: 2"));
    }));
    for (int i = 0; i < 12; ++i) {
      const stored::Lease lease = Acquire("g");
      EXPECT_THAT(lease.task().expansion().parent_ids(), ::testing::Not(::testing::Contains(2)))
          << policy;
      EXPECT_THAT(lease.task().expansion().inspiration_ids(),
                  ::testing::Not(::testing::Contains(2)))
          << policy;
      Propose(lease, absl::StrCat("y = ", i));
      Score(Acquire("v"), i);
    }
    EXPECT_EQ(Summary(policy).best().score(), 11) << policy;
  }
}

TEST_F(Deciding, AVetoTakesDescendantsThatArriveLaterAndCanBeLifted) {
  Begin(kChain);
  for (const double score : {1, 2, 3}) Cycle(score);
  const stored::Lease in_flight = Acquire("g");
  EXPECT_EQ(Must(Decide("kind: DECISION_KIND_VETO candidate_id: 3 descendants: true")).affected(),
            2);
  EXPECT_EQ(Candidate(Propose(in_flight, "late = 1")).status(), v1::CANDIDATE_STATUS_VETOED);
  EXPECT_EQ(Summary().best().id(), 2);
  EXPECT_EQ(Summary().counts().vetoed(), 3);
  Restart();
  Attach();
  EXPECT_EQ(
      Must(Decide("kind: DECISION_KIND_OVERRULE candidate_id: 3 descendants: true")).affected(), 3);
  EXPECT_EQ(Summary().best().id(), 4);
  Score(Acquire("v"), 9);
  EXPECT_EQ(Summary().best().id(), 5);
  EXPECT_EQ(Summary().counts().vetoed(), 0);
}

TEST_F(Deciding, AVetoAfterTheEndSelectsAnew) {
  Begin("budget {candidates: 2}");
  Cycle(9);
  Cycle(5);
  Must(Decide("kind: DECISION_KIND_VETO candidate_id: 2"));
  EXPECT_EQ(Summary().state(), v1::PROBLEM_STATE_FINISHED);
  EXPECT_EQ(Selection().winner_id(), 3);
  EXPECT_EQ(Summary().best().id(), 3);
}

TEST_F(Deciding, APinnedCandidateIsBuiltOnAndIsAFinalist) {
  Begin("selection {finalists: 1} budget {candidates: 6}");
  Cycle(-50);
  Must(Decide("kind: DECISION_KIND_PIN candidate_id: 2"));
  int children = 0;
  for (int id = 3; id <= 7; ++id) {
    Cycle(id);
    if (Candidate(id).parent_ids(0) == 2) ++children;
  }
  EXPECT_GE(children, 1);
  EXPECT_EQ(Selection().finalists_size(), 2);
  EXPECT_TRUE(Selection().finalists(1).pinned());
}

TEST_F(Deciding, AnOverruledGateLetsItGoOnToTheNextStage) {
  Begin("stages {name: 'lint' worker: 'any'} stages {worker: 'any'}");
  Propose(Acquire("g"), "x = 1");
  Judge(Acquire("v"), "failure {kind: FAILURE_KIND_INVALID}");
  Must(Decide("kind: DECISION_KIND_OVERRULE candidate_id: 2"));
  const stored::Lease next = Acquire("v");
  EXPECT_EQ(next.task().stage(), 1);
  Score(next, 4);
  EXPECT_THAT(Summary().best().waived(), ElementsAre("lint"));
  EXPECT_EQ(Summary().counts().failed(), 0);
}

TEST_F(Deciding, OverrulingTheScoringStageNeedsAScore) {
  Begin();
  Propose(Acquire("g"), "x = 1");
  Judge(Acquire("v"), "failure {kind: FAILURE_KIND_CRASH}");
  EXPECT_EQ(ReasonOf(Decide("kind: DECISION_KIND_OVERRULE candidate_id: 2").status()),
            v1::ERROR_REASON_WRONG_STATE);
  EXPECT_EQ(Must(Decide("kind: DECISION_KIND_OVERRULE candidate_id: 2 score: 3")).id(), 1);
  EXPECT_EQ(Summary().best().score(), 3);
}

TEST_F(Deciding, AVetoOutlastsARescoring) {
  Begin();
  Cycle(9);
  Must(Decide("kind: DECISION_KIND_VETO candidate_id: 2"));
  Must(TrySubmit("stages {worker: 'any' timeout {seconds: 500}}", true));
  while (const MaybeLease lease = TryAcquire("v"))
    Score(*lease, static_cast<double>(lease->task().candidate_id()));
  EXPECT_EQ(Candidate(2).status(), v1::CANDIDATE_STATUS_VETOED);
  EXPECT_EQ(Summary().best().id(), 1);
}

}  // namespace
}  // namespace coppice
