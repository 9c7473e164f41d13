#pragma once

#include <deque>
#include <functional>
#include <thread>
#include <vector>

#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"

namespace coppice {

// Runs jobs on a fixed number of threads. The destructor finishes all that were posted.
class ThreadPool {
 public:
  explicit ThreadPool(int threads);
  ~ThreadPool();

  void Post(std::function<void()> job);

 private:
  void Work();

  absl::Mutex mutex_;
  absl::CondVar posted_;
  std::deque<std::function<void()>> jobs_ ABSL_GUARDED_BY(mutex_);
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  std::vector<std::jthread> threads_;
};

// For work that mostly waits, as for a disk to sync: calls `work` with each index below `count`,
// several at a time. None starts after the first error, which is returned.
absl::Status ForEachAtOnce(int count, const std::function<absl::Status(int)>& work);

}  // namespace coppice
