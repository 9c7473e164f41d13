#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "server/calls/backend.h"
#include "tests/durability/faulty_disk.h"
#include "tests/durability/timeline.h"
#include "tests/durability/witness.h"

namespace coppice::durability {

// The daemon and the network before it. It commits groups of commands as `Engine` does, on the
// timeline and not on a thread.
class Host {
 public:
  Host(Timeline& timeline, Witness& witness, Bug bug);

  // The command may run never, once or twice, and long after. `done` runs once: with an answer, or
  // with UNAVAILABLE when none came in time. `overhear` gets every answer that is sent.
  template <typename Answer>
  void Call(
      std::function<absl::StatusOr<Answer>(Core&)> command,
      std::function<void(absl::StatusOr<Answer>)> done,
      std::function<void(const Answer&)> overhear = [](const Answer&) {}) {
    const auto once = [done, answered = std::make_shared<bool>()](absl::StatusOr<Answer> answer) {
      if (!std::exchange(*answered, true)) done(std::move(answer));
    };
    timeline_.After(kPatience, [once] { once(absl::UnavailableError("no answer")); });
    Carry([=, this] {
      const auto answer = std::make_shared<absl::StatusOr<Answer>>();
      Take({[=](Core& core) { *answer = command(core); },
            [=, this](const absl::Status& commit) {
              if (!commit.ok()) *answer = commit;
              if (answer->ok()) overhear(**answer);
              NoteReply(answer->status());
              Carry([=] { once(*answer); });
            }});
    });
  }

  // For use within a command.
  Backend& backend() { return *backend_; }
  // `Core::Record`, with the bugs that are planted in it.
  absl::StatusOr<int64_t> Record(Core& core, const v1::ReportResultRequest& request);

  // Looks at the database with no fault in the way. False while the daemon is down.
  bool Inspect(absl::FunctionRef<void(storage::Reader&)> look);

 private:
  static constexpr absl::Duration kPatience = absl::Seconds(2);

  struct Job {
    std::function<void(Core&)> run;
    std::function<void(const absl::Status&)> reply;
  };

  absl::Time now() const { return timeline_.now() + skew_; }
  // Over the network.
  void Carry(const std::function<void()>& deliver);
  void NoteReply(const absl::Status& status);
  void Take(Job job);
  void Commit();
  // After each commit that has an event.
  void CheckDerived();
  void LoadCore();
  void Start();
  void Crash();
  void Strike();

  Timeline& timeline_;
  Witness& witness_;
  const Bug bug_;
  const TempFolder folder_;
  FaultyDisk disk_;
  std::unique_ptr<storage::Database> database_;
  std::unique_ptr<Backend> backend_;
  std::unique_ptr<Core> core_;
  std::vector<Job> queue_;
  absl::Duration skew_;
  absl::Time last_commit_;
  bool full_ = false;
  int64_t checked_cursor_ = 0;
};

}  // namespace coppice::durability
