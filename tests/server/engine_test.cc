#include "server/engine/engine.h"

#include <future>

#include "absl/synchronization/notification.h"
#include "absl/time/clock.h"
#include "base/problem/defaults.h"
#include "tests/support.h"

namespace coppice {
namespace {

class EngineTest : public testing::Test {
 protected:
  static Engine::Command Submit(const std::string& name, size_t statement_bytes = 1) {
    Submission submission = {.problem = Proto<v1::Problem>("stages {worker: 'any'}")};
    submission.problem.set_name(name);
    submission.problem.set_statement(std::string(statement_bytes, 's'));
    FillDefaults(submission.problem);
    return [submission](Core& core) { return core.Submit(submission).status(); };
  }

  Engine::Command Sql(const std::string& sql) {
    return [this, sql](Core&) {
      database_->writer().RunScript(sql);
      return absl::OkStatus();
    };
  }

  // Runs the commands in one transaction.
  std::vector<absl::Status> AsOneGroup(const std::vector<Engine::Command>& commands) {
    absl::Notification busy;
    absl::Notification queued;
    engine_->Post(
        [&](Core&) {
          busy.Notify();
          queued.WaitForNotification();
          return absl::OkStatus();
        },
        0, [](const absl::Status&) {});
    busy.WaitForNotification();
    std::vector<std::promise<absl::Status>> answers(commands.size());
    for (size_t i = 0; i < commands.size(); ++i) {
      engine_->Post(commands[i], 0, [&answer = answers[i]](const absl::Status& status) {
        answer.set_value(status);
      });
    }
    queued.Notify();
    std::vector<absl::Status> statuses;
    for (auto& answer : answers) statuses.push_back(answer.get_future().get());
    // The writer is done with the answers once it has taken another command.
    engine_->Call(Sql("")).IgnoreError();
    return statuses;
  }

  bool IsStored(const std::string& name) {
    return database_
        ->Read([&](storage::Reader& reader) { return reader.RequireProgress(name).status(); })
        .ok();
  }

  const TempFolder folder_ = Must(TempFolder::Create());
  const std::unique_ptr<storage::Database> database_ =
      Must(storage::Database::OpenToWrite(folder_.path() / "test.db"));
  const std::unique_ptr<Engine> engine_ = Must(Engine::Start(*database_));
};

TEST_F(EngineTest, AnswersOnlyOnceOthersCanReadTheChange) {
  std::promise<bool> stored;
  engine_->Post(Submit("a"), 0, [&](const absl::Status&) { stored.set_value(IsStored("a")); });
  EXPECT_TRUE(stored.get_future().get());
  engine_->Stop();
}

TEST_F(EngineTest, ARefusedCommandDoesNotFailItsGroup) {
  const auto statuses =
      AsOneGroup({[](Core& core) { return core.Find("none").status(); }, Submit("a")});
  EXPECT_EQ(ReasonOf(statuses[0]), v1::ERROR_REASON_PROBLEM_NOT_FOUND);
  EXPECT_TRUE(statuses[1].ok() && IsStored("a"));
}

TEST_F(EngineTest, AFullDiskFailsTheGroupAndLaterWritesGoOn) {
  Must(engine_->Call(Sql("PRAGMA max_page_count = 60")));
  for (const absl::Status& status : AsOneGroup({Submit("small"), Submit("large", 250'000)})) {
    EXPECT_EQ(ReasonOf(status), v1::ERROR_REASON_STORAGE_FAILED);
  }
  EXPECT_FALSE(IsStored("small"));
  EXPECT_THAT(MessageOf(engine_->Health()), HasSubstr("full"));

  for (int tries = 0; tries < 600 && !engine_->Call(Sql("PRAGMA max_page_count = 100000")).ok();
       ++tries)
    absl::SleepFor(absl::Milliseconds(50));
  Must(engine_->Call(Submit("small")));
  EXPECT_TRUE(IsStored("small") && engine_->Health().ok());
}

TEST_F(EngineTest, StoppingWakesParkedPolls) {
  Must(engine_->Call([](Core& core) {
    return core.Register(
        Proto<v1::RegisterWorkerRequest>("worker {name: 'w'} offer {role: ROLE_VERIFY}"));
  }));
  absl::Status answer;
  engine_->Park({engine_->NewPollId(),
                 Proto<v1::AcquireTaskRequest>("worker {name: 'w'} wait {seconds: 300}"),
                 [&](const PollResult& result) { answer = result.status(); }});
  engine_->Stop();
  EXPECT_EQ(ReasonOf(answer), v1::ERROR_REASON_SHUTTING_DOWN);
}

}  // namespace
}  // namespace coppice
