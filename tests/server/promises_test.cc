// The promises of docs/architecture.md that the core keeps. Those about streams, pages and request
// ids are tested through gRPC, in end_to_end/test_api.py.
#include "tests/server/core_harness.h"

namespace coppice {
namespace {

using Promises = CoreTest;

TEST_F(Promises, WhatWasAcknowledgedSurvivesACrash) {
  Begin();
  const int64_t id = Propose(Acquire("g"), "x = 1", 0.5);
  Restart();
  Attach();
  EXPECT_EQ(Summary().spent().cost_usd(), 0.5);
  const stored::Lease check = Acquire("v");
  EXPECT_EQ(check.task().candidate_id(), id);
  Score(check, 3);
  Restart();
  EXPECT_EQ(Summary().best().id(), id);
}

TEST_F(Promises, AResultSentAgainCountsOnce) {
  Begin();
  const stored::Lease lease = Acquire("g");
  const int64_t id = Propose(lease, "x = 1", 0.5);
  Restart();
  EXPECT_EQ(Propose(lease, "x = 1", 0.5), id);
  EXPECT_EQ(Summary().counts().generated(), 1);
  EXPECT_EQ(Summary().spent().cost_usd(), 0.5);
}

TEST_F(Promises, ATaskThatRanTwiceHasOneVerdict) {
  Begin();
  const int64_t id = Propose(Acquire("g"), "x = 1");
  const stored::Lease first = Acquire("v");
  Wait(absl::Seconds(101));
  Attach();
  const stored::Lease second = Acquire("v");
  EXPECT_EQ(second.task().id(), first.task().id());
  Score(first, 1);
  EXPECT_FALSE(Beat(second));
  Score(second, 2);
  EXPECT_EQ(Candidate(id).score(), 1);
  EXPECT_EQ(database_->journal().GetVerdicts(1, id).size(), 1U);
}

TEST_F(Promises, ALateCandidateIsKeptAndPaidFor) {
  Begin("budget {candidates: 1}");
  const stored::Lease late = Acquire("g");
  Wait(absl::Seconds(101));
  Attach();
  Propose(Acquire("g"), "x = 1", 0.25);
  Score(Acquire("v"), 1);
  ASSERT_EQ(Summary().state(), v1::PROBLEM_STATE_FINISHED);

  const int64_t id = Propose(late, "x = 2", 0.5);
  Score(Acquire("v"), 2);
  EXPECT_EQ(Summary().best().id(), id);
  EXPECT_EQ(Summary().spent().cost_usd(), 0.75);
  EXPECT_EQ(Summary().state(), v1::PROBLEM_STATE_FINISHED);
}

TEST_F(Promises, CallsThatNothingBoundsGoOneAtATime) {
  Begin("budget {cost_usd: 1}");
  const stored::Lease probe = Acquire("g");
  EXPECT_FALSE(TryAcquire("g"));
  Propose(probe, "x = 1", 0.001);
  EXPECT_TRUE(TryAcquire("g"));
  EXPECT_FALSE(TryAcquire("g"));
  EXPECT_EQ(Summary().warnings(0).kind(), v1::WARNING_KIND_UNBOUNDED_CALLS);
  Restart();
  Attach();
  EXPECT_FALSE(TryAcquire("g"));
}

TEST_F(Promises, ADeclaredBoundIsReservedAndIsTheAllowance) {
  Begin("budget {cost_usd: 1} generators {worker: 'any' per_call {cost_usd: 0.4}}");
  EXPECT_EQ(Acquire("g").allowance().cost_usd(), 0.4);
  EXPECT_TRUE(TryAcquire("g"));
  EXPECT_FALSE(TryAcquire("g"));
  Restart();
  Attach();
  EXPECT_FALSE(TryAcquire("g")) << "the reservations were forgotten";
}

TEST_F(Promises, ATokenLimitReservesTheWorstCase) {
  Begin(
      "budget {cost_usd: 2.5} generators {model {name: 'm' input_price: 0 output_price: 1000 "
      "max_tokens: 1000}}");
  EXPECT_TRUE(TryAcquire("g") && TryAcquire("g"));
  EXPECT_FALSE(TryAcquire("g"));
}

TEST_F(Promises, TheLastCallsMakeDoWithWhatIsLeft) {
  Begin(
      "budget {cost_usd: 1} generators {model {name: 'gpt-6-luna' input_price: 0 output_price: "
      "10}}");
  const std::vector<stored::Lease> leases = {Acquire("g"), Acquire("g"), Acquire("g")};
  EXPECT_FALSE(TryAcquire("g"));
  for (const stored::Lease& lease : leases) {
    EXPECT_DOUBLE_EQ(lease.allowance().cost_usd(), 0.32);
    Propose(lease, absl::StrCat("x = ", lease.id()), lease.id() == leases[0].id() ? 0.2 : 0.25);
    Score(Acquire("v"), 1);
  }
  EXPECT_NEAR(Acquire("g").allowance().cost_usd(), 0.3, 1e-9);
  EXPECT_FALSE(TryAcquire("g"));
}

TEST_F(Promises, AVanishedCallCountsUntilItReports) {
  Begin("budget {cost_usd: 1}");
  Propose(Acquire("g"), "x = 1", 0.4);
  Score(Acquire("v"), 1);
  const stored::Lease vanished = Acquire("g");
  Wait(absl::Seconds(101));
  EXPECT_EQ(Summary().unaccounted().cost_usd(), 0.4);
  EXPECT_EQ(Summary().spent().cost_usd(), 0.8);
  EXPECT_TRUE(Summary().spent().estimated());
  EXPECT_EQ(Summary().stop_reason(), v1::STOP_REASON_BUDGET);
  Propose(vanished, "x = 2", 0.1);
  EXPECT_EQ(Summary().unaccounted().cost_usd(), 0);
  EXPECT_EQ(Summary().spent().cost_usd(), 0.5);
  EXPECT_FALSE(Summary().spent().estimated());
}

TEST_F(Promises, GenerationWaitsForVerification) {
  Begin("", 2);
  int ahead = 0;
  while (const MaybeLease lease = TryAcquire("g")) Propose(*lease, absl::StrCat("x = ", ++ahead));
  EXPECT_EQ(ahead, 4);
  Score(Acquire("v"), 1);
  EXPECT_TRUE(TryAcquire("g"));
}

TEST_F(Promises, HeartbeatsKeepALeaseUntilItsDeadline) {
  Begin("generators {worker: 'any' timeout {seconds: 1000}}");
  const stored::Lease lease = Acquire("g");
  for (int i = 0; i < 11; ++i) {
    Wait(absl::Seconds(90));
    ASSERT_TRUE(Beat(lease)) << i;
  }
  Wait(absl::Seconds(11));
  EXPECT_FALSE(Beat(lease));
}

TEST_F(Promises, ARestartGivesLeasesAFullTerm) {
  Begin();
  const stored::Lease lease = Acquire("g");
  now_ += absl::Hours(72);
  Restart();
  Wait(absl::Seconds(99));
  EXPECT_TRUE(Beat(lease));
}

TEST_F(Promises, AGrantWhoseReplyWasLostIsHandedOverAgain) {
  Begin();
  const stored::Lease lost = TryAcquire("g", "request").value();
  Restart();
  Attach();
  EXPECT_EQ(TokenOf(TryAcquire("g", "request").value()), TokenOf(lost));
}

TEST_F(Promises, ANewProcessVoidsItsNamesLeases) {
  Begin();
  const stored::Lease old = Acquire("g");
  Register("g", v1::ROLE_GENERATE, 1, "2");
  EXPECT_EQ(TryAcquire("g", "", "2").value().task().id(), old.task().id());
  EXPECT_EQ(ReasonOf(core_->FindWorker(IdOf("g", "1"), now_).status()),
            v1::ERROR_REASON_WORKER_REPLACED);
}

TEST_F(Promises, AGuessedTokenOpensNothing) {
  Begin();
  const std::string guess = absl::StrCat(Acquire("g").id(), "-guess");
  EXPECT_EQ(ReasonOf(Do([&] { return core_->Record(guess, {EntryFor("x = 1")}); }).status()),
            v1::ERROR_REASON_LEASE_NOT_FOUND);
}

}  // namespace
}  // namespace coppice
