#include "server/calls/lease_call.h"

#include "absl/synchronization/notification.h"
#include "base/limits.h"
#include "server/calls/mutations.h"
#include "tests/support.h"

namespace coppice {
namespace {

constexpr absl::Duration kAmple = absl::Minutes(1);
constexpr char kWorker[] = "worker {name: 'w' instance: 'i'}";

// A generator holds a lease.
class ReportAndWaitTest : public testing::Test {
 protected:
  struct AwaitedPoll final : LeaseCall {
    using LeaseCall::LeaseCall;
    void End(const absl::Status& /*status*/) override { ended.Notify(); }
    absl::Notification ended;
  };

  void SetUp() override {
    Must(mutations::Start(backend_, Caller(), Proto<v1::SubmitProblemRequest>(R"(problem {
      name: 'p' statement: 's' stages {worker: 'any'} generators {worker: 'any'}
      budget {candidates: 10}})"))
             .get());
    for (const std::string role : {"GENERATE", "VERIFY"}) {
      auto request = Proto<v1::RegisterWorkerRequest>(
          absl::StrCat(kWorker, " slots: 2 offer {names: 'any' role: ROLE_", role, "}"));
      if (role == "VERIFY") request.mutable_worker()->set_name("v");
      ASSERT_TRUE(engine_->Call([&](Core& core) { return core.Register(request, ""); }).ok());
    }
    AwaitedPoll poll(backend_, pool_);
    const auto request = Proto<v1::AcquireTaskRequest>(absl::StrCat(kWorker, " request_id: '1'"));
    v1::AcquireTaskResponse response;
    poll.Acquire(Caller(), request, response);
    poll.ended.WaitForNotification();
    ASSERT_TRUE(response.has_lease());
    report_.set_lease_token(response.lease().token());
    report_.mutable_proposal()->set_content("x = 1");
    *report_.mutable_next() = request;
    report_.mutable_next()->set_request_id("2");
  }

  absl::StatusOr<v1::ReportResultResponse> Send(absl::Duration timeout = kAmple) {
    return ReportAndWait(backend_, pool_, report_, timeout);
  }

  int64_t Generated() {
    int64_t count = 0;
    EXPECT_TRUE(database_
                    ->Read([&](storage::Reader& reader) {
                      count = Must(reader.RequireProgress("p")).summary().counts().generated();
                      return absl::OkStatus();
                    })
                    .ok());
    return count;
  }

  void TearDown() override { engine_->Stop(); }

  const TempFolder folder_ = Must(TempFolder::Create());
  const std::unique_ptr<storage::Database> database_ =
      Must(storage::Database::OpenToWrite(folder_.path() / "test.db"));
  const std::unique_ptr<Engine> engine_ = Must(Engine::Start(*database_));
  Backend backend_ = {*database_, engine_.get()};
  ReadPool pool_ = ReadPool(*database_, 2);
  v1::ReportResultRequest report_;
};

TEST_F(ReportAndWaitTest, StoresTheResultAndGivesTheNextLease) {
  const v1::ReportResultResponse response = Must(Send());
  EXPECT_EQ(response.candidate_id(), 1);
  EXPECT_TRUE(response.lease().has_brief());
  EXPECT_EQ(Generated(), 1);
}

TEST_F(ReportAndWaitTest, GivesUpOnABusyWriterAndCountsTheResultOnce) {
  absl::Notification released;
  engine_->Post(
      [&](Core&) {
        released.WaitForNotification();
        return absl::OkStatus();
      },
      0, [](const absl::Status&) {});
  EXPECT_TRUE(absl::IsUnavailable(Send(absl::Milliseconds(20)).status()));
  released.Notify();
  EXPECT_EQ(Must(Send()).candidate_id(), 1);
  EXPECT_EQ(Generated(), 1);
}

TEST_F(ReportAndWaitTest, StoresNothingThatGrpcWouldRefuse) {
  for (const std::string& content : {std::string("\xff"), std::string(kMaxRequestBytes, 'x')}) {
    report_.mutable_proposal()->set_content(content);
    EXPECT_TRUE(absl::IsUnavailable(Send().status()));
  }
  EXPECT_EQ(Generated(), 0);
}

TEST_F(ReportAndWaitTest, PassesOnARefusal) {
  report_.mutable_next()->clear_request_id();
  EXPECT_EQ(ReasonOf(Send().status()), v1::ERROR_REASON_INVALID_REQUEST);
}

}  // namespace
}  // namespace coppice
