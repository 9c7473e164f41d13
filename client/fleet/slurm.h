#pragma once

#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "base/files.h"

namespace coppice {

// The jobs of one fleet. They are known by their name, so a later process finds them again.
class Slurm {
 public:
  struct Settings {
    std::string name;
    // What each job runs. SIGUSR1 drains it.
    std::vector<std::string> worker;
    int64_t cores = 1;
    absl::Duration time;
    // How long before its time is up a job gets that signal.
    absl::Duration drain;
    fs::path logs;
    // For `sbatch`. They go after ours, and so win.
    std::vector<std::string> flags;
  };

  struct Jobs {
    // Their ids, the oldest first.
    std::vector<std::string> pending;
    int64_t running = 0;
  };

  explicit Slurm(Settings settings) : settings_(std::move(settings)) {}

  // With the command that submits it, in a comment.
  std::string Script() const;

  absl::StatusOr<Jobs> List() const;
  // As one job array. Returns its id.
  absl::StatusOr<std::string> Submit(int64_t workers) const;
  // Leaves alone any that has started meanwhile.
  absl::Status Cancel(std::span<const std::string> pending) const;

 private:
  std::vector<std::string> Sbatch(const std::string& last_index) const;

  const Settings settings_;
};

}  // namespace coppice
