#pragma once

#include <grpcpp/completion_queue.h>

#include <deque>
#include <functional>
#include <random>
#include <string>

#include "absl/time/time.h"
#include "coppice/v1/worker_service.grpc.pb.h"

namespace coppice::bench {

// Remote workers that answer as the workload does. One thread drives them all, to leave the cores
// to the server. Any failed call throws.
class Crew {
 public:
  struct Shape {
    // Half of them generate, and half verify. Each has a connection of its own.
    int workers = 2;
    int slots = 32;
    // A task takes from this long to twice that.
    absl::Duration task_time;
  };

  struct Tally {
    // Those that were acknowledged.
    int64_t results = 0;
    absl::Duration time;
    // From a task's arrival to its report, over all slots.
    absl::Duration busy;

    double rate() const { return static_cast<double>(results) / absl::ToDoubleSeconds(time); }
  };

  Crew(const std::string& address, const Shape& shape);
  // Lets the calls in flight end, and withdraws the workers.
  ~Crew();

  // Until so many more results have been acknowledged.
  Tally Work(int64_t results);

 private:
  struct Worker {
    std::unique_ptr<v1::WorkerService::Stub> stub;
    v1::WorkerId id;
  };

  template <typename Method, typename Request, typename Then>
  void Call(Worker& worker, Method method, const Request& request, Then then);
  void After(absl::Duration pause, std::function<void()> then);
  void Step();

  v1::AcquireTaskRequest Poll(const Worker& worker);
  void Acquire(Worker& worker);
  void Take(Worker& worker, const v1::Lease& lease);
  void Report(Worker& worker, v1::ReportResultRequest report);

  const Shape shape_;
  grpc::CompletionQueue queue_;
  std::deque<Worker> workers_;
  std::minstd_rand random_;
  int64_t pending_ = 0;
  int64_t polls_ = 0;
  bool leaving_ = false;
  Tally tally_;
};

}  // namespace coppice::bench
