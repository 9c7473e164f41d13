// What follows from a change to a candidate's past.
#include "tests/server/core_harness.h"

namespace coppice {
namespace {

using ::testing::Not;

class ChangingThePast : public CoreTest {
 protected:
  static constexpr char kRefine[] = "search {policy: 'refine'} stop {divergence: false} ";
  static constexpr char kLab[] =
      "stages {name: 'lab' worker: 'any' round {size: 1 top: 1 by {metric: 'lab'}}} ";
  static constexpr char kInvalid[] = "failure {kind: FAILURE_KIND_INVALID message: 'off'}";

  // Proposes a candidate with the idea "idea N", where N is its id.
  void Try(const std::string& approach) {
    const stored::Lease lease = Acquire("g");
    Entry entry = EntryFor(absl::StrCat("x = ", ++last_id_));
    *entry.candidate.mutable_parent_ids() = lease.task().expansion().parent_ids();
    entry.candidate.set_approach(approach);
    entry.candidate.set_idea(absl::StrCat("idea ", last_id_));
    Send(lease, {entry});
  }
  void Try(const std::string& approach, double score) {
    Try(approach);
    Score(Acquire("v"), score);
  }
  void Veto(int64_t id) {
    Must(Decide(absl::StrCat("kind: DECISION_KIND_VETO candidate_id: ", id)));
  }
  void Overrule(int64_t id, const std::string& more = "") {
    Must(Decide(absl::StrCat("kind: DECISION_KIND_OVERRULE candidate_id: ", id, " ", more)));
  }
  void Ban() { Must(Decide("kind: DECISION_KIND_BAN approach: 'tuning'")); }
  void Unban() { Must(Decide("kind: DECISION_KIND_UNBAN approach: 'tuning'")); }

  // Those that stand, whole.
  std::string Lessons() {
    std::string text;
    database_->journal().VisitLessons("p", 0, [&](const v1::Lesson& lesson) {
      if (lesson.count() > 0) absl::StrAppend(&text, lesson.ShortDebugString(), "\n");
      return true;
    });
    return text;
  }

 private:
  int last_id_ = 1;
};

TEST_F(ChangingThePast, AVetoedIdeaGivesWayToTheOneBeforeUntilTheVetoIsLifted) {
  Begin(kRefine);
  Try("tuning", 1);
  Try("tuning", 3);
  const std::string before = Lessons();
  EXPECT_THAT(before, HasSubstr("idea 3"));
  Veto(3);
  EXPECT_THAT(Lessons(), Not(HasSubstr("idea 3")));
  EXPECT_THAT(Lessons(), HasSubstr("idea 2"));
  Overrule(3);
  EXPECT_TRUE(Candidate(3).gained());
  EXPECT_EQ(Lessons(), before);
}

TEST_F(ChangingThePast, AVetoedMendIsNoAdvice) {
  Begin(kRefine);
  Try("");
  Judge(Acquire("v"), kInvalid);
  Try("", 1);
  const std::string before = Lessons();
  ASSERT_THAT(before, HasSubstr("+x = 3"));
  Veto(3);
  EXPECT_THAT(Lessons(), Not(HasSubstr("mend")));
  Overrule(3);
  EXPECT_EQ(Lessons(), before);
}

TEST_F(ChangingThePast, LiftingABanGivesBackTheLessons) {
  Begin(kRefine);
  Try("tuning", 1);
  Try("tuning", 3);
  Try("other", 7);
  const std::string before = Lessons();
  Ban();
  EXPECT_THAT(Lessons(), Not(HasSubstr("tuning")));
  Unban();
  EXPECT_EQ(Lessons(), before);
}

TEST_F(ChangingThePast, ABanAndAVetoEachOutlastTheOther) {
  Begin(kRefine);
  Try("tuning", 1);
  Try("tuning", 2);
  Veto(2);
  Ban();
  Veto(3);
  Overrule(2);
  EXPECT_EQ(Summary().best().id(), 1);
  Unban();
  EXPECT_EQ(Summary().best().id(), 2);
  EXPECT_TRUE(Candidate(3).has_veto());
}

TEST_F(ChangingThePast, ARescoreAppliesTheGatesAsTheyNowAre) {
  Begin(kRefine);
  Propose(Acquire("g"), "x = 1000000");
  Score(Acquire("v"), 5);
  const auto rescore = [&](const std::string& settings) {
    Must(TrySubmit(kRefine + settings, true));
    while (const MaybeLease lease = TryAcquire("v"))
      Score(*lease, static_cast<double>(lease->task().candidate_id()));
  };
  rescore("stages {name: 'a' worker: 'any'} candidate {max_size_bytes: 8}");
  EXPECT_EQ(Candidate(2).failure().kind(), v1::FAILURE_KIND_TOO_LARGE);
  EXPECT_EQ(Summary().best().id(), 1);
  rescore("stages {name: 'b' worker: 'any'}");
  EXPECT_EQ(Summary().best().id(), 2);
  EXPECT_EQ(Summary().counts().failed(), 0);
}

TEST_F(ChangingThePast, OfTwoCopiesTheOneThatKeepsToTheLimitIsVerifiedAndOnlyOnce) {
  Begin(kRefine);
  Propose(Acquire("g"), "x = 1  # and a comment");
  Score(Acquire("v"), 5);
  Propose(Acquire("g"), "x = 1");
  ASSERT_EQ(Candidate(3).duplicate_of(), 2);
  const auto rescore = [&](const std::string& settings) {
    Must(TrySubmit(kRefine + settings, true));
    while (const MaybeLease lease = TryAcquire("v"))
      Score(*lease, lease->task().candidate_id() == 1 ? 0 : 5);
  };
  rescore("stages {name: 'a' worker: 'any'} candidate {suffix: '.py' max_size_bytes: 8}");
  EXPECT_EQ(Summary().best().id(), 3);
  rescore("stages {name: 'b' worker: 'any'} candidate {suffix: '.py'}");
  EXPECT_EQ(Candidate(2).duplicate_of(), 3);
  EXPECT_EQ(Summary().counts().passed(), 1);
}

TEST_F(ChangingThePast, AnAnswerThatWasOnItsWayMeetsTheNewGates) {
  Begin(kRefine);
  const stored::Lease lease = Acquire("g");
  Must(TrySubmit(absl::StrCat(kRefine, "candidate {max_size_bytes: 8}"), true));
  EXPECT_EQ(Candidate(Propose(lease, "x = 1000000")).failure().kind(), v1::FAILURE_KIND_TOO_LARGE);
}

TEST_F(ChangingThePast, OverrulingARoundLetsNothingPastAGate) {
  Begin(absl::StrCat(kRefine, "stages {worker: 'any'} ", kLab));
  Propose(Acquire("g"), "x = 1000000");
  Score(Acquire("v"), 1);
  Judge(Acquire("v"), kInvalid);
  Must(TrySubmit(
      absl::StrCat(kRefine, "candidate {max_size_bytes: 8} stages {name: 'a' worker: 'any'} ",
                   kLab),
      true));
  EXPECT_THAT(Decide("kind: DECISION_KIND_OVERRULE candidate_id: 2").status().ToString(),
              HasSubstr("too_large"));
}

TEST_F(ChangingThePast, ARescoreTakesBackAnApproachThatWasUsedUp) {
  Begin(absl::StrCat(kRefine, "approaches {patience: 2}"));
  for (int i = 0; i < 3; ++i) Try("tuning", 1);
  ASSERT_THAT(Lessons(), HasSubstr("stopped gaining"));
  Must(TrySubmit(
      absl::StrCat(kRefine, "approaches {patience: 2} stages {name: 'mended' worker: 'any'}"),
      true));
  while (const MaybeLease lease = TryAcquire("v"))
    Score(*lease, static_cast<double>(lease->task().candidate_id()));
  EXPECT_THAT(Lessons(), Not(HasSubstr("stopped gaining")));
}

TEST_F(ChangingThePast, AMeasurementLeavesAMendItsDiff) {
  Begin(absl::StrCat(kRefine,
                     "stages {worker: 'any'} stages {worker: 'any' round {size: 2 top: 1}}"));
  Try("");
  Judge(Acquire("v"), kInvalid);
  Try("", 1);
  Score(Acquire("v"), 4);
  ASSERT_TRUE(Candidate(3).has_measurement());
  EXPECT_THAT(Lessons(), HasSubstr("+x = 3"));
}

TEST_F(ChangingThePast, AScoreThatOverrulesARoundIsItsMeasurement) {
  Begin(absl::StrCat(kRefine, "stages {worker: 'any'} ", kLab));
  Try("", 1);
  Judge(Acquire("v"), kInvalid);
  Overrule(2, "score: 7");
  EXPECT_EQ(Candidate(2).score(), 1);
  EXPECT_EQ(Candidate(2).measurement().score(), 7);
}

TEST_F(ChangingThePast, OneThatFailedARoundBeforeARescoreIsVerifiedAgainWhenOverruled) {
  Begin(absl::StrCat(kRefine, "stages {worker: 'any'} ", kLab));
  Try("", 1);
  Judge(Acquire("v"), kInvalid);
  Must(TrySubmit(absl::StrCat(kRefine, "objective {metric: 'speed'} stages {worker: 'any'} ", kLab),
                 true));
  Judge(Acquire("v"), "metrics {key: 'speed' value: 2}");
  EXPECT_EQ(Candidate(2).failure().stage(), "lab");
  Overrule(2);
  Judge(Acquire("v"), "metrics {key: 'speed' value: 9}");
  EXPECT_EQ(Candidate(2).score(), 9);
}

}  // namespace
}  // namespace coppice
