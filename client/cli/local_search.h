#pragma once

#include <memory>
#include <string>
#include <vector>

#include "client/cli/signals.h"
#include "client/cpp/search_client.h"
#include "client/worker/worker.h"
#include "server/rpc/daemon.h"

namespace coppice {

// One problem of a daemon in this process, with workers of its own, watched to its end.
class LocalSearch {
 public:
  // `options` serve every role. The best candidate is kept in `best_file`.
  LocalSearch(Daemon& daemon, const v1::Problem& problem, LocalWorker::Options options,
              fs::path best_file);

  // Returns when the search has finished or failed, or a signal has paused it, and its workers have
  // ended.
  absl::StatusOr<v1::Summary> Run(StopSignals& signals);
  // The signal that stopped it, or 0.
  int signal() const { return signal_; }

 private:
  absl::Status StartWorkers();
  absl::Status Watch(StopSignals& signals, int64_t cursor);
  void StopWorkers(StopSignals& signals);
  absl::StatusOr<v1::GetSummaryResponse> Refresh();

  Daemon& daemon_;
  const SearchClient client_;
  const std::string problem_;
  const bool needs_judge_;
  LocalWorker::Options options_;
  const fs::path best_file_;
  int64_t best_written_ = 0;
  int signal_ = 0;
  std::unique_ptr<LocalWorker> verifier_;
  // Those whose work is paid for: the generator and any judge.
  std::vector<std::unique_ptr<LocalWorker>> callers_;
};

}  // namespace coppice
