#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "server/search/lease_table.h"
#include "server/search/search.h"

namespace coppice {

// All problems, workers and leases, as one state machine. It has no thread, clock or socket, and
// writes through a journal whose transaction its caller owns. Each transaction is: `Advance`, any
// commands, `Expire`, any `Acquire`, `Flush`. If the transaction fails, this is ahead of the disk
// and must be thrown away. A command that returns an error has changed nothing.
class Core {
 public:
  // Loads the unfinished problems. Live leases get a full term.
  Core(storage::Journal& journal, absl::Time now);

  void Advance(absl::Time now);
  // After the commands, so that a heartbeat that waited behind a slow disk still counts.
  void Expire();
  void Flush(bool closing = false);
  absl::Time NextWake();

  absl::StatusOr<v1::SubmitProblemResponse> Submit(Submission submission);
  // Valid until `Flush`.
  absl::StatusOr<Search*> Find(const std::string& problem);

  // Adds that problem of another database.
  absl::StatusOr<v1::Summary> Import(storage::Reader& source, const stored::Progress& progress);
  absl::Status Delete(const std::string& problem);
  // Whether each `Flush` still clears away some of a deleted problem.
  bool sweeping() const { return sweeping_; }

  // `bearer` names the caller's access token. With one, it cannot take another's name.
  absl::Status Register(const v1::RegisterWorkerRequest& request, const std::string& bearer = "");
  // Its workers get no further task until they have registered again.
  void Forget(const std::string& bearer) { world_.roster.RemoveAllOf(bearer); }
  v1::GetDemandResponse Demand(const v1::Offer& offer);
  void Deregister(const v1::WorkerId& id);
  absl::StatusOr<const Worker*> FindWorker(const v1::WorkerId& id, absl::Time busy_until);
  // The lease that this request got before, if it is still live.
  std::optional<stored::Lease> Regrant(const v1::AcquireTaskRequest& request);
  // `secret` goes into the token of a new lease.
  absl::StatusOr<std::optional<stored::Lease>> Acquire(const v1::AcquireTaskRequest& request,
                                                       const std::string& secret);
  // The same for a manual task.
  absl::StatusOr<stored::Lease> Take(const v1::TakeTaskRequest& request, const std::string& secret);
  v1::HeartbeatResponse Heartbeat(const v1::HeartbeatRequest& request);
  // Returns the candidate's id.
  absl::StatusOr<int64_t> Record(const std::string& token, Report report);
  absl::Status Release(const v1::ReleaseTaskRequest& request);

  storage::Journal& journal() const { return world_.journal; }
  const Roster& roster() const { return world_.roster; }
  absl::Time now() const { return world_.now; }

 private:
  struct Loaded {
    std::unique_ptr<Search> search;
    // By role: the id of the last lease that it got.
    std::map<v1::Role, int64_t> last_served;
  };

  Search& Load(int64_t problem);
  void Adopt(stored::Lease lease);
  std::vector<Loaded*> InFairOrder(v1::Role role);
  void Issue(const std::string& secret, stored::Lease& lease);
  void End(stored::Lease lease, const Lapse& lapse);

  World world_;
  // Those that are unfinished or have live leases.
  std::map<int64_t, Loaded> loaded_;
  LeaseTable leases_;
  int64_t last_lease_id_;
  bool sweeping_;
};

}  // namespace coppice
