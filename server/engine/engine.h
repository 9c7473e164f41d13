#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <thread>
#include <variant>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "server/engine/parked_polls.h"
#include "server/search/core.h"
#include "storage/database.h"

namespace coppice {

// The one write path. A single thread takes all the commands that wait, applies them to the core,
// commits once, and only then answers. A refused command does not fail its group. If the commit
// fails, the whole group fails, and the core is loaded again from what the disk holds.
//
// Every method is safe on any thread. Callbacks run on the writer thread, and must not block.
class Engine {
 public:
  using Command = std::function<absl::Status(Core&)>;
  using Done = std::function<void(absl::Status)>;

  struct Effort {
    int64_t commits = 0;
    absl::Duration time;
  };

  // Loads the database, which must outlive the engine.
  static absl::StatusOr<std::unique_ptr<Engine>> Start(storage::Database& database);
  ~Engine();

  // `done` gets the command's status once that is on disk. `bytes` is what the command carries.
  void Post(Command command, size_t bytes, Done done);
  absl::Status Call(Command command, size_t bytes = 0);

  int64_t NewPollId() { return ++last_poll_id_; }
  void Park(Poll poll, size_t bytes = 0);
  void DismissPoll(int64_t id);

  // Waits until an event past `cursor` has committed. False once the engine has stopped.
  bool AwaitEvent(int64_t cursor, absl::Duration timeout);
  // The error of the last write that failed, until one succeeds.
  absl::Status Health();
  // Since it started.
  Effort effort();
  // Finishes the commands that wait, wakes the polls, and refuses all that comes later.
  void Stop();

 private:
  struct Change {
    Command command;
    Done done;
    absl::Status status;
  };
  struct Dismissal {
    int64_t poll_id;
  };
  struct Job {
    std::variant<Change, Poll, Dismissal> what;
    size_t bytes = 0;
  };

  explicit Engine(storage::Database& database) : database_(database) {}

  void Enqueue(Job job);
  static void Fail(Job& job, const absl::Status& status);
  void Run();
  // Returns false with the last group.
  bool TakeGroup(std::vector<Job>& group);
  absl::Status Commit(std::vector<Job>& group, bool closing);
  // Whether a disk that had failed now takes a write.
  bool Probe();
  void Apply(Job& job);

  storage::Database& database_;
  std::atomic<int64_t> last_poll_id_ = 0;

  // For the writer thread alone.
  std::unique_ptr<Core> core_;
  ParkedPolls polls_;
  absl::Time refuse_until_ = absl::InfinitePast();
  absl::Time next_probe_ = absl::InfinitePast();

  absl::Mutex mutex_;
  absl::CondVar queued_;
  absl::CondVar committed_;
  std::deque<Job> queue_ ABSL_GUARDED_BY(mutex_);
  size_t queued_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  int64_t cursor_ ABSL_GUARDED_BY(mutex_) = 0;
  absl::Status health_ ABSL_GUARDED_BY(mutex_);
  Effort effort_ ABSL_GUARDED_BY(mutex_);
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;

  std::thread writer_;
};

}  // namespace coppice
