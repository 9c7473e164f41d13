#pragma once

#include <functional>
#include <optional>
#include <stop_token>

#include "base/files.h"
#include "coppice/worker_client.h"

namespace coppice {

// Gets reports to the daemon. One that cannot be delivered at once waits on disk, where this worker
// or the next one for the same address finds it. Safe on any thread.
class Outbox {
 public:
  using Shortcut = std::function<absl::StatusOr<v1::ReportResultResponse>(
      const v1::ReportResultRequest&, absl::Duration timeout)>;

  // A `shortcut` takes the client's place for each first try.
  Outbox(const WorkerClient& client, const fs::path& folder, Shortcut shortcut);

  // Tries until the daemon has it or refuses it, or until `give_up` fires. Only the first try asks
  // for the report's `next`, whose lease this returns.
  std::optional<v1::Lease> Deliver(v1::ReportResultRequest report,
                                   const std::stop_token& give_up) const;
  // The same for what earlier workers left.
  void DeliverLeftovers(const std::stop_token& give_up) const;

 private:
  void Insist(const v1::ReportResultRequest& report, absl::Status status,
              const std::stop_token& give_up) const;

  const WorkerClient& client_;
  const fs::path folder_;
  const Shortcut shortcut_;
};

// Whether the same call may work later.
inline bool IsPassing(const absl::Status& status) {
  return absl::IsUnavailable(status) || absl::IsCancelled(status);
}

}  // namespace coppice
