#include "base/thread_pool.h"

#include <atomic>

namespace coppice {

ThreadPool::ThreadPool(int threads) {
  for (int i = 0; i < threads; ++i) threads_.emplace_back([this] { Work(); });
}

ThreadPool::~ThreadPool() {
  const absl::MutexLock lock(&mutex_);
  stopping_ = true;
  posted_.SignalAll();
}

void ThreadPool::Post(std::function<void()> job) {
  const absl::MutexLock lock(&mutex_);
  jobs_.push_back(std::move(job));
  posted_.Signal();
}

void ThreadPool::Work() {
  while (true) {
    std::function<void()> job;
    {
      const absl::MutexLock lock(&mutex_);
      while (jobs_.empty() && !stopping_) posted_.Wait(&mutex_);
      if (jobs_.empty()) return;
      job = std::move(jobs_.front());
      jobs_.pop_front();
    }
    job();
  }
}

absl::Status ForEachAtOnce(int count, const std::function<absl::Status(int)>& work) {
  constexpr int kMostThreads = 8;
  std::atomic<int> next = 0;
  std::vector<absl::Status> results(std::min(count, kMostThreads));
  {
    std::vector<std::jthread> threads;
    for (absl::Status& result : results) {
      threads.emplace_back([&] {
        for (int index = next++; index < count; index = next++) {
          if (!(result = work(index)).ok()) next = count;
        }
      });
    }
  }
  absl::Status first;
  for (const absl::Status& result : results) first.Update(result);
  return first;
}

}  // namespace coppice
