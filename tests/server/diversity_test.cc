#include <random>

#include "server/gates/sketch.h"
#include "tests/server/core_harness.h"

namespace coppice {
namespace {

// A hundred lines, of which those from `first_changed` on are another program's.
std::string Listing(int first_changed = 100, int other = 1) {
  std::string text;
  for (int i = 0; i < 100; ++i)
    absl::StrAppend(&text, "v", i < first_changed ? 0 : other, "_", i, " = f(",
                    i < first_changed ? i : 1000 * other + i, ")\n");
  return text;
}

double TextLikeness(const std::string& a, const std::string& b, Syntax syntax = Syntax::kPython) {
  return Likeness(SketchOfText({syntax, a}), SketchOfText({syntax, b}));
}

TEST(Sketch, EstimatesTheShareInCommon) {
  EXPECT_EQ(TextLikeness(Listing(), "# a note\n" + Listing()), 1);
  EXPECT_GT(TextLikeness(Listing(), Listing(98)), 0.85);
  EXPECT_NEAR(TextLikeness(Listing(), Listing(50)), 1.0 / 3, 0.15);
  EXPECT_LT(TextLikeness(Listing(), Listing(0)), 0.1);
}

TEST(Sketch, LooksOnlyWithinMarkersAndReadsChinese) {
  const auto marked = [](const std::string& block) {
    return Listing() + "# EVOLVE-BLOCK-START\n" + block + "\n# EVOLVE-BLOCK-END\n";
  };
  EXPECT_LT(TextLikeness(marked("a = b + 1"), marked("while x: y()")), 0.1);
  const std::string sentence = "这种药物通过抑制激酶来增强视网膜色素上皮细胞的吞噬作用";
  EXPECT_GT(TextLikeness(sentence + "。", sentence + "！", Syntax::kUnknown), 0.8);
}

TEST(Sketch, EstimatesTheCosineAndBandsFindNearOnes) {
  std::mt19937_64 random(1);
  std::normal_distribution<float> draw;
  for (const double cosine : {0.95, 0.3}) {
    int share_a_band = 0;
    for (int pair = 0; pair < 40; ++pair) {
      std::vector<float> a;
      std::vector<float> b;
      for (int i = 0; i < 300; ++i)
        b.push_back(static_cast<float>(cosine * a.emplace_back(draw(random)) +
                                       std::sqrt(1 - cosine * cosine) * draw(random)));
      EXPECT_NEAR(Likeness(SketchOfEmbedding(a), SketchOfEmbedding(b)), cosine,
                  cosine > 0.9 ? 0.05 : 0.3);
      const auto bands = BandsOf(SketchOfEmbedding(a));
      share_a_band +=
          std::ranges::find_first_of(bands, BandsOf(SketchOfEmbedding(b))) != bands.end() ? 1 : 0;
    }
    EXPECT_TRUE(cosine > 0.9 ? share_a_band >= 36 : share_a_band <= 3) << share_a_band;
  }
}

class DiversityTest : public CoreTest {
 protected:
  // Returns the candidate as it settled. `verdict` is in text format.
  v1::Candidate Try(const std::string& verdict, const std::string& content = "") {
    const int64_t id = Propose(Acquire("g"), content.empty() ? Listing(0, ++requests_) : content);
    if (const MaybeLease lease = TryAcquire("v")) Judge(*lease, verdict);
    return Candidate(id);
  }

  static std::string Scored(double score, const std::string& approach = "") {
    return absl::StrCat("metrics {key: 'score' value: ", score, "} approach: '", approach, "'");
  }

  std::string Generators(int calls) {
    std::string names;
    for (int i = 0; i < calls; ++i) names += Try(Scored(0)).expansion().generator();
    return names;
  }

  bool Warns(v1::WarningKind kind) {
    return std::ranges::count(Summary().warnings(), kind, &v1::Warning::kind) > 0;
  }
};

constexpr char kTwoGenerators[] =
    "generators {name: 'a' worker: 'any' weight: 3} generators {name: 'b' worker: 'any'}";

TEST_F(DiversityTest, GeneratorsShareCallsByWeightAcrossARestart) {
  Begin(kTwoGenerators);
  std::string names = Generators(6);
  Restart();
  Attach();
  EXPECT_EQ(names + Generators(6), "aabaaabaaaba");
  EXPECT_EQ(Summary().generators().at("b").candidates(), 3);
}

TEST_F(DiversityTest, GeneratorsTakeTurns) {
  Begin(absl::StrCat(kTwoGenerators, "search {mixture: MIXTURE_TURNS}"));
  EXPECT_EQ(Generators(5), "ababa");
}

TEST_F(DiversityTest, TheBanditIsRebuiltOnResume) {
  Begin(absl::StrCat(kTwoGenerators, "search {mixture: MIXTURE_BANDIT} budget {candidates: 1000}"));
  for (int call = 1; call <= 100; ++call) {
    const stored::Lease lease = Acquire("g");
    Propose(lease, absl::StrCat("x = ", call));
    Score(Acquire("v"), lease.task().expansion().generator() == "b" && call % 3 == 0 ? call : -1);
  }
  Restart();
  Attach();
  EXPECT_GE(std::ranges::count(Generators(10), 'b'), 7);
}

TEST_F(DiversityTest, ASmallChangeJoinsARegionAndIsStillVerified) {
  Begin();
  const int64_t first = Try(Scored(1), Listing()).id();
  Restart();
  Attach();
  Try(Scored(2), Listing(99, 1));
  const v1::Candidate near = Try(Scored(3), Listing(99, 2));
  EXPECT_EQ(near.neighbourhood().region_id(), first);
  EXPECT_EQ(near.neighbourhood().crowd(), 2);
  EXPECT_EQ(near.score(), 3);
  EXPECT_EQ(Try(Scored(0)).neighbourhood().crowd(), 0);
}

TEST_F(DiversityTest, RepeatsCountThoughTheySettleBeforeTheirOriginal) {
  Begin();
  for (int i = 0; i < 3; ++i) Propose(Acquire("g"), Listing());
  Judge(Acquire("v"), Scored(1));
  EXPECT_EQ(Summary().classes().distinct(), 1);
  EXPECT_EQ(Summary().classes().since_new(), 2);
}

TEST_F(DiversityTest, WarnsOfCollapseUntilItEnds) {
  Begin();
  for (int i = 1; i < 40; ++i) Try(Scored(-1), Listing() + absl::StrCat("z = ", i));
  EXPECT_TRUE(Warns(v1::WARNING_KIND_DIVERSITY_COLLAPSED));
  for (int i = 0; i < 20; ++i) Try(Scored(-1));
  EXPECT_FALSE(Warns(v1::WARNING_KIND_DIVERSITY_COLLAPSED));
  ASSERT_EQ(Summary().diversity_size(), 3);
  EXPECT_LT(Summary().diversity(1).spread(), 0.05);
  EXPECT_GT(Summary().diversity(2).spread(), 0.9);
}

TEST_F(DiversityTest, EqualKeysAreDuplicatesUntilARescoring) {
  Begin();
  const int64_t first = Try(Scored(1) + "equivalence_key: 'k'").id();
  const v1::Candidate second = Try(Scored(2) + "equivalence_key: 'k'");
  EXPECT_EQ(second.duplicate_of(), first);
  EXPECT_FALSE(second.has_score());
  EXPECT_EQ(Summary().best().id(), first);
  Must(TrySubmit("stages {name: 'other' worker: 'any'}", true));
  while (const MaybeLease lease = TryAcquire("v"))
    Score(*lease, static_cast<double>(lease->task().candidate_id()));
  EXPECT_EQ(Summary().best().id(), second.id());
  EXPECT_EQ(Summary().counts().duplicate(), 0);
}

TEST_F(DiversityTest, DistinctApproachesEndTheSearchWithTheBestOfEach) {
  Begin("approaches {distinct: 2 banned: 'Brute force'} objective {target: 5}");
  Try(Scored(4, "series"));
  const v1::Candidate good = Try(Scored(6, "Series"));
  EXPECT_FALSE(good.repeats_approach());
  const v1::Candidate again = Try(Scored(7, "SERIES!"));
  EXPECT_TRUE(again.repeats_approach());
  EXPECT_THAT(again.parent_ids(), ElementsAre(1));
  EXPECT_EQ(Try(Scored(9, "brute-force")).failure().kind(), v1::FAILURE_KIND_BANNED_APPROACH);
  Try(Scored(-1));
  EXPECT_TRUE(Warns(v1::WARNING_KIND_NO_APPROACH));
  Restart();
  Attach();
  const v1::Candidate second = Try(Scored(5, "recurrence"));
  EXPECT_THAT(second.parent_ids(), ElementsAre(1));
  EXPECT_EQ(Summary().stop_reason(), v1::STOP_REASON_TARGET);
  const auto finalists = database_->journal().FindSelection(1, 1).value().finalists();
  EXPECT_EQ(finalists[0].candidate_id(), again.id());
  EXPECT_EQ(finalists[1].candidate_id(), second.id());
}

TEST_F(DiversityTest, AUsedUpApproachReopensWithMorePatience) {
  Begin("approaches {patience: 2}");
  const int64_t best = Try(Scored(5, "greedy")).id();
  Try(Scored(4, "greedy"));
  EXPECT_EQ(Try(Scored(4, "greedy")).parent_ids(0), best);
  EXPECT_EQ(Summary().approaches().used_up(), 1);
  EXPECT_EQ(Try(Scored(-1)).parent_ids(0), 1);
  Must(TrySubmit("approaches {patience: 9}"));
  EXPECT_EQ(Summary().approaches().used_up(), 0);
  EXPECT_EQ(Try(Scored(-1)).parent_ids(0), best);
}

TEST_F(DiversityTest, AUsedUpApproachReopensWhenItBettersItsBest) {
  Begin("approaches {patience: 2}");
  for (const int score : {5, 4, 4}) Try(Scored(score, "greedy"));
  const int64_t record = Try(Scored(6, "greedy")).id();
  EXPECT_EQ(Summary().approaches().used_up(), 0);
  EXPECT_EQ(Try(Scored(-1)).parent_ids(0), record);
}

TEST_F(DiversityTest, APartialCandidateDoesNotShadowAWholeOne) {
  Begin();
  Try("partial: true equivalence_key: 'x=2'");
  EXPECT_EQ(Try(Scored(5) + "equivalence_key: 'x=2'").score(), 5);
}

TEST_F(DiversityTest, AFaultyGeneratorKeepsNoOtherWaiting) {
  Begin(kTwoGenerators, 1);
  const stored::Lease broken = Acquire("g");
  Break(broken);
  EXPECT_NE(Acquire("g").task().expansion().generator(), broken.task().expansion().generator());
}

TEST_F(DiversityTest, APartialCandidateSkipsLaterStagesAndCannotWin) {
  Begin("search {policy: 'refine'} stages {worker: 'any'} stages {worker: 'any'}");
  const v1::Candidate partial = Try(Scored(9) + "partial: true");
  EXPECT_EQ(partial.status(), v1::CANDIDATE_STATUS_PARTIAL);
  EXPECT_FALSE(partial.has_score());
  EXPECT_EQ(Summary().counts().partial(), 1);
  EXPECT_EQ(Summary().best().id(), 1);
  const v1::Expansion next = Acquire("g").task().expansion();
  EXPECT_EQ(next.operator_(), v1::OPERATOR_EXTEND);
  EXPECT_THAT(next.parent_ids(), ElementsAre(partial.id()));
  EXPECT_FALSE(TryAcquire("g"));
}

TEST_F(DiversityTest, ThePolicyMayChangeWithWorkInFlight) {
  Begin("budget {candidates: 1000}");
  for (const std::string& policy : PolicyNames()) {
    const stored::Lease earlier = Acquire("g");
    Must(TrySubmit("budget {candidates: 1000} search {policy: '" + policy + "'}"));
    Propose(earlier, "name = '" + policy + "'");
    Score(Acquire("v"), 1);
    for (int i = 0; i < 5; ++i) EXPECT_EQ(Try(Scored(i)).expansion().policy(), policy);
  }
}

TEST_F(DiversityTest, NoMoreThanTheCapIsInFlight) {
  Begin("search {max_in_flight: 2} objective {others {metric: 'latency' goal: GOAL_MINIMIZE}}");
  EXPECT_TRUE(TryAcquire("g") && TryAcquire("g"));
  EXPECT_FALSE(TryAcquire("g"));
  EXPECT_TRUE(Warns(v1::WARNING_KIND_METRIC_MISSING));
}

}  // namespace
}  // namespace coppice
