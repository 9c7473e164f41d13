#pragma once

#include <deque>
#include <functional>
#include <thread>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "server/calls/moment.h"
#include "storage/database.h"

namespace coppice {

// Threads for work that reads. Each commit empties a reader's page cache, so jobs that wait
// together share one transaction. The destructor finishes all that were posted.
class ReadPool {
 public:
  struct Job {
    // Sees all that was committed before it was posted.
    std::function<absl::Status(Moment&)> read;
    // With the status of that, or of the storage. Outside the transaction.
    std::function<void(const absl::Status&)> done;
  };

  ReadPool(storage::Database& database, int threads);
  ~ReadPool();

  void Post(Job job);

 private:
  // Empty once it has stopped.
  std::vector<Job> Take();
  void Run(const std::vector<Job>& jobs);

  storage::Database& database_;
  absl::Mutex mutex_;
  absl::CondVar posted_;
  std::deque<Job> jobs_ ABSL_GUARDED_BY(mutex_);
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  std::vector<std::jthread> threads_;
};

}  // namespace coppice
