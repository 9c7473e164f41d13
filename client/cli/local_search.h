#pragma once

#include <string>

#include "client/cli/signals.h"
#include "client/worker/worker.h"
#include "coppice/search_client.h"
#include "server/rpc/daemon.h"

namespace coppice {

// One problem of a daemon in this process, with workers of its own, watched to its end.
class LocalSearch {
 public:
  struct Options {
    // For every role.
    LocalWorker::Options workers;
    std::optional<int64_t> verify_slots;
    std::vector<v1::Role> roles = {v1::ROLE_VERIFY, v1::ROLE_GENERATE, v1::ROLE_JUDGE};
    // Keeps the best candidate, unless it is empty.
    fs::path best_file;
    // People can reach the daemon, so it is worth waiting for them.
    bool listens = false;
    // If set, it is called on another thread.
    std::function<void(const v1::Event&)> on_event;
    // Ends it early.
    std::function<absl::StatusOr<bool>()> is_done;
  };

  LocalSearch(Daemon& daemon, std::string problem, Options options);

  // Returns when the search has finished, failed or waits for a person, or a signal has paused it,
  // and its workers have ended.
  absl::StatusOr<v1::Summary> Run(StopSignals& signals);
  // The signal that stopped it, or 0.
  int signal() const { return signal_; }

 private:
  absl::Status StartWorkers();
  absl::Status Watch(StopSignals& signals, int64_t cursor);
  bool IsOver(const v1::Summary& summary) const;
  absl::Status WorkersFailure() const;
  void StopWorkers(StopSignals& signals, absl::Duration grace);
  absl::StatusOr<v1::GetSummaryResponse> Refresh();

  Daemon& daemon_;
  const SearchClient client_;
  const std::string problem_;
  Options options_;
  int64_t best_written_ = 0;
  int signal_ = 0;
  std::unique_ptr<LocalWorker> verifier_;
  // Those whose work is paid for: the generator and the judge.
  std::vector<std::unique_ptr<LocalWorker>> callers_;
};

// Writes that candidate's content; or, for 0, removes the file.
absl::Status WriteBest(const SearchClient& client, const std::string& problem, int64_t id,
                       const fs::path& file);

}  // namespace coppice
