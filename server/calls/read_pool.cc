#include "server/calls/read_pool.h"

#include <algorithm>

namespace coppice {
namespace {

// Keeps a transaction short, and a slow job from holding up many.
constexpr size_t kMostAtOnce = 16;

}  // namespace

ReadPool::ReadPool(storage::Database& database, int threads) : database_(database) {
  for (int i = 0; i < threads; ++i) {
    threads_.emplace_back([this] {
      for (std::vector<Job> jobs = Take(); !jobs.empty(); jobs = Take()) Run(jobs);
    });
  }
}

ReadPool::~ReadPool() {
  const absl::MutexLock lock(&mutex_);
  stopping_ = true;
  posted_.SignalAll();
}

void ReadPool::Post(Job job) {
  const absl::MutexLock lock(&mutex_);
  jobs_.push_back(std::move(job));
  posted_.Signal();
}

std::vector<ReadPool::Job> ReadPool::Take() {
  const absl::MutexLock lock(&mutex_);
  while (jobs_.empty() && !stopping_) posted_.Wait(&mutex_);
  std::vector<Job> jobs(std::min(jobs_.size(), kMostAtOnce));
  for (Job& job : jobs) {
    job = std::move(jobs_.front());
    jobs_.pop_front();
  }
  return jobs;
}

void ReadPool::Run(const std::vector<Job>& jobs) {
  std::vector<absl::Status> outcomes;
  while (outcomes.size() < jobs.size()) {
    const absl::Status storage = database_.Read([&](storage::Reader& reader) {
      Moment moment = {reader};
      while (outcomes.size() < jobs.size()) outcomes.push_back(jobs[outcomes.size()].read(moment));
      return absl::OkStatus();
    });
    // A damaged row fails only the job that met it.
    if (!storage.ok()) outcomes.push_back(storage);
  }
  for (size_t i = 0; i < jobs.size(); ++i) jobs[i].done(outcomes[i]);
}

}  // namespace coppice
