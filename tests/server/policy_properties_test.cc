// What must hold of every policy, whatever the scores and the order in which results arrive.

#include "tests/properties.h"
#include "tests/server/policy_harness.h"

namespace coppice {
namespace {

using Outcome = Node::Outcome;

struct Result {
  Outcome outcome;
  double score;
  // Picks which of the expansions in flight it answers.
  size_t turn;
};

std::vector<Result> DrawResults() {
  std::vector<Result> results(DrawBetween(1, 80));
  for (Result& result : results) {
    result = {
        *rc::gen::element(Outcome::kPassed, Outcome::kPassed, Outcome::kFailed, Outcome::kUnusable),
        *rc::gen::element(-1e300, -2.0, 0.0, 1e-300, 0.5, 0.5, 3.0, 1e300), DrawBetween(0, 3)};
  }
  return results;
}

// Calls `look` with each choice, while up to four are in flight.
void Grow(Gardener& garden, const std::vector<Result>& results,
          const std::function<void(const v1::Expansion&)>& look) {
  garden.Seed(0.0);
  std::vector<v1::Expansion> in_flight;
  for (const Result& result : results) {
    while (in_flight.size() <= result.turn && garden.chooser->IsReady()) {
      look(in_flight.emplace_back(garden.Next()));
      garden.chooser->Start(in_flight.back());
    }
    RC_ASSERT(!in_flight.empty());
    const auto answered = in_flight.begin() + static_cast<int>(result.turn % in_flight.size());
    garden.chooser->Stop(*answered);
    result.outcome == Outcome::kPassed ? garden.Answer(*answered, result.score)
                                       : garden.Answer(*answered, result.outcome);
    in_flight.erase(answered);
  }
}

class AnyPolicy : public testing::TestWithParam<std::string> {};

TEST_P(AnyPolicy, NeverStallsAndChoosesOnlyWhatIsUsable) {
  ExpectAlways([] {
    Gardener garden(GetParam());
    Grow(garden, DrawResults(), [&](const v1::Expansion& next) {
      std::set<int64_t> shown;
      for (const auto* ids : {&next.parent_ids(), &next.inspiration_ids()}) {
        for (const int64_t id : *ids) {
          RC_ASSERT(garden.chooser->history()[id].outcome != Outcome::kUnusable);
          RC_ASSERT(shown.insert(id).second);
        }
      }
      RC_ASSERT(!next.reason().empty());
    });
  });
}

TEST_P(AnyPolicy, MakesTheSameChoicesFromTheSameHistory) {
  ExpectAlways([] {
    const std::vector<Result> results = DrawResults();
    std::array<std::string, 2> choices;
    for (std::string& made : choices) {
      Gardener garden(GetParam());
      Grow(garden, results, [&](const v1::Expansion& next) { made += next.SerializeAsString(); });
    }
    RC_ASSERT(choices[0] == choices[1]);
  });
}

INSTANTIATE_TEST_SUITE_P(Properties, AnyPolicy, testing::ValuesIn(PolicyNames()));

}  // namespace
}  // namespace coppice
