#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <mutex>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace coppice {

// Shares out the cores and GPUs of one worker, first come first served.
class Hardware {
 public:
  // Gives its cores and GPUs back when it is destroyed.
  class Claim {
   public:
    Claim(Claim&& other) noexcept
        : cores(std::move(other.cores)),
          gpus(std::move(other.gpus)),
          owner_(std::exchange(other.owner_, nullptr)),
          exclusive_(other.exclusive_) {}
    ~Claim();

    std::vector<int> cores;
    std::vector<std::string> gpus;

   private:
    friend class Hardware;
    Claim(Hardware* owner, bool exclusive) : owner_(owner), exclusive_(exclusive) {}

    Hardware* owner_;
    bool exclusive_;
  };

  Hardware(const std::vector<int>& cores, std::vector<std::string> gpus);
  // The cores that this process may use.
  static std::vector<int> OwnCores();
  // Those in CUDA_VISIBLE_DEVICES, or else every NVIDIA device.
  static std::vector<std::string> OwnGpus();

  // Waits until that many are free of other tasks. With 0 cores, a task shares all those that no
  // task has to itself. FAILED_PRECONDITION if the worker has too few; CANCELLED when stopped.
  absl::StatusOr<Claim> Take(int cores, int gpus, const std::stop_token& stop);

 private:
  struct Core {
    int number = 0;
    int users = 0;
    bool exclusive = false;
  };

  std::vector<Core*> Usable(bool exclusive);
  void Return(const Claim& claim);

  const size_t gpu_count_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::vector<Core> cores_;
  std::vector<std::string> free_gpus_;
  std::deque<int64_t> line_;
  int64_t last_ticket_ = 0;
};

}  // namespace coppice
