#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "client/worker/outbox.h"
#include "client/worker/performer.h"
#include "client/worker/state_folder.h"

namespace coppice {

// The lease loop: slots that acquire, perform and report, and a thread that keeps their leases
// alive. It waits for a daemon that is down. Destroying it is `Abort`, and then waiting.
class LocalWorker {
 public:
  struct Options {
    // Its `names` are filled in here.
    v1::Offer offer;
    // Default: one that no other process has.
    std::string name;
    int slots = 1;
    // A scheduler may signal all its processes at once, and `Preempt` will follow.
    bool preemptible = false;
    absl::Duration lease_ttl = absl::Seconds(30);
    fs::path state_folder;
    Endpoint endpoint;
    // Its `scratch` is chosen here.
    Sandbox::Options sandbox;
    // To a daemon in this process.
    Outbox::Shortcut shortcut;
  };

  static absl::StatusOr<std::unique_ptr<LocalWorker>> Start(const Channel& channel,
                                                            Options options);
  ~LocalWorker();

  // Takes no new task. Results that the daemon is not there to take are left on disk.
  void Drain();
  // Also stops the tasks in hand and gives them back, but for single model calls.
  void Preempt();
  // Those too.
  void Abort();

  // Since it last held a task.
  absl::Duration IdleFor();
  // Whether every slot has ended, after waiting up to `timeout`.
  bool AwaitEnd(absl::Duration timeout);
  bool HasAttached() const { return attached_; }
  // Why it ended without being told to.
  absl::Status failure();

 private:
  LocalWorker(const Channel& channel, const Options& options, StateFolder state);

  void RunSlot();
  std::optional<v1::Lease> Acquire(v1::AcquireTaskRequest request);
  absl::Status Register();
  // Returns the lease for `next`, if one was at hand.
  std::optional<v1::Lease> Work(const v1::Lease& lease, const v1::AcquireTaskRequest& next);
  void SendHeartbeats(const std::stop_token& stop);

  const StateFolder state_;
  const WorkerClient client_;
  const Outbox outbox_;
  Performer performer_;
  v1::RegisterWorkerRequest registration_;
  std::stop_source draining_;
  std::stop_source preempting_;
  std::stop_source aborting_;
  const bool preemptible_;
  std::atomic<bool> attached_ = false;
  std::atomic<bool> said_waiting_ = false;

  absl::Mutex mutex_;
  // By token. Each stops its task, unless that is one model call, which is paid for either way.
  std::map<std::string, std::stop_source> held_ ABSL_GUARDED_BY(mutex_);
  absl::Time last_busy_ ABSL_GUARDED_BY(mutex_);
  int running_slots_ ABSL_GUARDED_BY(mutex_) = 0;
  absl::Status failure_ ABSL_GUARDED_BY(mutex_);

  std::jthread heart_;
  std::vector<std::jthread> slots_;
};

}  // namespace coppice
