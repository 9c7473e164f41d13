#pragma once

#include "client/cli/local_run.h"
#include "client/cli/signals.h"
#include "client/cli/target.h"

namespace coppice {

// For a command that has given a stored problem some work, and wants to see it done: on a daemon it
// waits, and on a database it does the work itself, with no generator.
class SideWork {
 public:
  void Declare(Flags& flags);

  // Returns once `is_done`, or the problem has stopped running or waits for a person. CANCELLED
  // after a signal.
  absl::Status Finish(const Session& session, const std::vector<v1::Role>& roles,
                      const std::function<absl::StatusOr<bool>()>& is_done);
  // Call it before any thread starts.
  void CatchSignals() { signals_.emplace(); }
  const std::string& api_base() const { return run_.api_base; }

 private:
  LocalRun run_;
  std::optional<StopSignals> signals_;
};

// After a change to a run's database: brings the `best` file beside it up to date, if it has one.
absl::Status RefreshBestFile(const Session& session);

}  // namespace coppice
