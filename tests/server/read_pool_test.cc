#include "server/calls/read_pool.h"

#include "absl/synchronization/notification.h"
#include "tests/support.h"

namespace coppice {
namespace {

TEST(ReadPool, AJobThatMeetsDamageFailsAlone) {
  const TempFolder folder = Must(TempFolder::Create());
  const auto database = Must(storage::Database::OpenToWrite(folder.path() / "test.db"));
  absl::Notification all_posted;
  std::vector<bool> outcomes;
  {
    ReadPool pool(*database, 1);
    for (int i = 0; i < 5; ++i) {
      pool.Post({[&, i](Moment& moment) {
                   all_posted.WaitForNotification();
                   if (i == 3) moment.reader.GetCandidate(1, 1);
                   return absl::OkStatus();
                 },
                 [&](const absl::Status& status) { outcomes.push_back(status.ok()); }});
    }
    all_posted.Notify();
  }
  EXPECT_THAT(outcomes, testing::ElementsAre(true, true, true, false, true));
}

}  // namespace
}  // namespace coppice
