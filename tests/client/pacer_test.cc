#include "client/fleet/pacer.h"

#include "tests/support.h"

namespace coppice {
namespace {

class PacerTest : public testing::Test {
 protected:
  int64_t Step(const std::string& demand, const Pacer::Jobs& jobs, int seconds_later = 1) {
    return pacer_.Step(Proto<v1::GetDemandResponse>(demand), jobs,
                       now_ += absl::Seconds(seconds_later));
  }

  Pacer pacer_{{.slots = 4, .max_workers = 5, .patience = absl::Seconds(60)}};
  absl::Time now_;
};

TEST_F(PacerTest, SubmitsForWhatWaitsUpToTheLimit) {
  EXPECT_EQ(Step("", {}), 0);
  EXPECT_EQ(Step("waiting: 9", {}), 3);
  EXPECT_EQ(Step("waiting: 9", {.pending = 3}), 0);
  EXPECT_EQ(Step("waiting: 9", {.running = 3}), 0) << "they have yet to attach";
  EXPECT_EQ(Step("waiting: 99 leased: 12 attached_slots: 12", {.running = 3}), 2);
}

TEST_F(PacerTest, ASurplusKeepsItsPlaceInTheQueueForAWhile) {
  EXPECT_EQ(Step("", {.pending = 3}), 0);
  EXPECT_EQ(Step("waiting: 12", {.pending = 3}, 50), 0);
  EXPECT_EQ(Step("waiting: 1", {.pending = 3}, 50), 0);
  EXPECT_EQ(Step("waiting: 1", {.pending = 3}, 60), -2);
}

TEST_F(PacerTest, WaitsLongerEachTimeThatTheJobsDieAtOnce) {
  int submissions = 0;
  for (int second = 0; second < 3600; ++second) submissions += Step("waiting: 1", {}) > 0 ? 1 : 0;
  EXPECT_EQ(submissions, 10);
  Step("leased: 1 attached_slots: 4", {.running = 1});
  EXPECT_EQ(pacer_.stillborn(), 0);
}

}  // namespace
}  // namespace coppice
