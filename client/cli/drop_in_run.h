#pragma once

#include "client/cli/local_run.h"
#include "client/drop_in/task.h"

namespace coppice {

// What `openevolve` and `shinka` share: Coppice's own flags, and the run.
class DropInRun : public LocalRun {
 public:
  void Declare(Flags& flags);

  // `out` and `best` are set. All that is logged also goes to `log`, whatever the level.
  absl::StatusOr<int> Run(drop_in::Source source, const fs::path& log);

  const std::string& policy() const { return policy_; }

  std::optional<double> max_cost;

 private:
  absl::Status Apply(v1::Problem& problem) const;

  std::string policy_;
  std::string by_;
  bool ignore_markers_ = false;
  bool network_ = false;
  std::vector<std::string> variables_;
  std::vector<std::string> shown_;
  std::string memory_;
  std::optional<int64_t> gpus_;
};

}  // namespace coppice
