#include "client/worker/models/throttle.h"

#include "base/failure.h"
#include "base/times.h"
#include "tests/support.h"

namespace coppice {
namespace {

const absl::Time kStart = absl::FromUnixSeconds(1'800'000'000);

// Starts calls until no more may.
std::vector<Pace::Turn> Fill(Pace& pace, const v1::Model& model) {
  std::vector<Pace::Turn> turns;
  while (pace.NextStart(model) <= kStart) turns.push_back(pace.Start(model, 0, kStart));
  return turns;
}

TEST(Pace, SpacesCallsByRequestsAndByTheTokensReallyUsed) {
  const auto model = Proto<v1::Model>("requests_per_minute: 30 tokens_per_minute: 6000");
  Pace pace;
  const Pace::Turn turn = pace.Start(model, 100, kStart);
  EXPECT_EQ(pace.NextStart(model), kStart + absl::Seconds(2));
  pace.End(model, turn, {.usage = Proto<v1::Usage>("input_tokens: 2000 output_tokens: 1000")},
           kStart);
  EXPECT_NEAR(absl::ToDoubleSeconds(pace.NextStart(model) - kStart), 30, 1e-6);
}

TEST(Pace, HalvesOnceForABurstOfRefusalsAndGrowsBack) {
  const auto model = Proto<v1::Model>("max_concurrency: 8");
  Pace pace;
  for (const Pace::Turn& turn : Fill(pace, model))
    pace.End(model, turn, {MakeFault(v1::FAULT_KIND_THROTTLED, "429")}, kStart);
  std::vector<size_t> sizes;
  for (int round = 0; round < 7; ++round) {
    const std::vector<Pace::Turn> turns = Fill(pace, model);
    sizes.push_back(turns.size());
    for (const Pace::Turn& turn : turns) pace.End(model, turn, {}, kStart);
  }
  EXPECT_THAT(sizes, ElementsAre(4, 4, 5, 6, 7, 8, 8));
}

TEST(Pace, HoldsEveryCallForARetryAfter) {
  Pace pace;
  v1::Fault fault = MakeFault(v1::FAULT_KIND_THROTTLED, "429");
  *fault.mutable_retry_after() = ToProto(absl::Seconds(7));
  pace.End({}, pace.Start({}, 0, kStart), {fault}, kStart);
  EXPECT_EQ(pace.NextStart({}), kStart + absl::Seconds(7));
}

}  // namespace
}  // namespace coppice
