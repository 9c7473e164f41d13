#include "client/worker/sandbox/hardware.h"

#include "tests/support.h"

namespace coppice {
namespace {

// With a stop already asked for, a claim that would have to wait is cancelled instead.
absl::StatusOr<Hardware::Claim> TakeNow(Hardware& hardware, int cores, int gpus) {
  const std::stop_source stop;
  stop.request_stop();
  return hardware.Take(cores, gpus, stop.get_token());
}

TEST(Hardware, CoresOfItsOwnAreUsedByNoOtherTask) {
  Hardware hardware({2, 3, 5}, {});
  {
    const auto own = Must(TakeNow(hardware, 2, 0));
    const auto shared = Must(TakeNow(hardware, 0, 0));
    EXPECT_THAT(own.cores, ElementsAre(2, 3));
    EXPECT_THAT(shared.cores, ElementsAre(5));
    EXPECT_TRUE(absl::IsCancelled(TakeNow(hardware, 1, 0).status()));
  }
  EXPECT_THAT(Must(TakeNow(hardware, 3, 0)).cores, ElementsAre(2, 3, 5));
}

TEST(Hardware, EachGpuGoesToOneTask) {
  Hardware hardware({0}, {"4", "7"});
  const auto first = Must(TakeNow(hardware, 0, 1));
  EXPECT_THAT(Must(TakeNow(hardware, 0, 1)).gpus, ElementsAre("7"));
  EXPECT_TRUE(absl::IsCancelled(TakeNow(hardware, 0, 2).status()));
  EXPECT_TRUE(absl::IsFailedPrecondition(TakeNow(hardware, 0, 3).status()));
}

}  // namespace
}  // namespace coppice
