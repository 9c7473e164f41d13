#include "client/worker/sandbox/hardware.h"

#include <re2/re2.h>
#include <sched.h>

#include <algorithm>
#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/files.h"

namespace coppice {

Hardware::Claim::~Claim() {
  if (owner_ != nullptr) owner_->Return(*this);
}

Hardware::Hardware(const std::vector<int>& cores, std::vector<std::string> gpus)
    : gpu_count_(gpus.size()), free_gpus_(std::move(gpus)) {
  for (const int number : cores) cores_.push_back({number});
}

std::vector<int> Hardware::OwnCores() {
  cpu_set_t set;
  CPU_ZERO(&set);
  sched_getaffinity(0, sizeof(set), &set);
  std::vector<int> cores;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &set)) cores.push_back(core);
  }
  return cores;
}

std::vector<std::string> Hardware::OwnGpus() {
  if (const char* chosen = std::getenv("CUDA_VISIBLE_DEVICES"))
    return absl::StrSplit(chosen, ',', absl::SkipWhitespace());
  std::vector<std::string> gpus;
  std::error_code error;
  // CUDA counts from 0, whatever the devices are called.
  for (const auto& device : fs::directory_iterator("/dev", error)) {
    if (RE2::FullMatch(device.path().filename().string(), R"(nvidia\d+)"))
      gpus.push_back(std::to_string(gpus.size()));
  }
  return gpus;
}

absl::StatusOr<Hardware::Claim> Hardware::Take(int cores, int gpus, const std::stop_token& stop) {
  if (cores > std::ssize(cores_) || gpus > static_cast<int>(gpu_count_)) {
    return absl::FailedPreconditionError(absl::StrCat("it asks for ", cores, " cores and ", gpus,
                                                      " GPUs, but this worker has ", cores_.size(),
                                                      " cores and ", gpu_count_, " GPUs"));
  }
  const bool exclusive = cores > 0;
  std::unique_lock lock(mutex_);
  const int64_t ticket = line_.emplace_back(++last_ticket_);
  const bool served = changed_.wait(lock, stop, [&] {
    return line_.front() == ticket && std::ssize(Usable(exclusive)) >= std::max(cores, 1) &&
           std::ssize(free_gpus_) >= gpus;
  });
  std::erase(line_, ticket);
  changed_.notify_all();
  if (!served) return absl::CancelledError("stopped");

  Claim claim(this, exclusive);
  std::vector<Core*> given = Usable(exclusive);
  if (exclusive) given.resize(cores);
  for (Core* core : given) {
    ++core->users;
    core->exclusive = exclusive;
    claim.cores.push_back(core->number);
  }
  claim.gpus.assign(free_gpus_.begin(), free_gpus_.begin() + gpus);
  free_gpus_.erase(free_gpus_.begin(), free_gpus_.begin() + gpus);
  return claim;
}

std::vector<Hardware::Core*> Hardware::Usable(bool exclusive) {
  std::vector<Core*> usable;
  for (Core& core : cores_) {
    if (exclusive ? core.users == 0 : !core.exclusive) usable.push_back(&core);
  }
  return usable;
}

void Hardware::Return(const Claim& claim) {
  const std::lock_guard lock(mutex_);
  for (Core& core : cores_) {
    if (!std::ranges::binary_search(claim.cores, core.number)) continue;
    --core.users;
    if (claim.exclusive_) core.exclusive = false;
  }
  free_gpus_.insert(free_gpus_.end(), claim.gpus.begin(), claim.gpus.end());
  changed_.notify_all();
}

}  // namespace coppice
