#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "coppice/v1/worker_service.pb.h"
#include "storage/reader.h"

namespace coppice {

std::string TokenOf(const stored::Lease& lease);
// The stored lease, live or not, that a token opens. LEASE_NOT_FOUND otherwise.
absl::StatusOr<stored::Lease> FindLease(storage::Reader& reader, const std::string& token);

// The live leases, and when each runs out. Heartbeats touch only this, never the disk.
class LeaseTable {
 public:
  // It gets a full term.
  void Add(const stored::Lease& lease, absl::Time now);
  void Remove(int64_t id);

  // Each of these gives the lease a new term, and returns null if there is none.
  const stored::Lease* RenewByToken(const std::string& token, absl::Time now);
  const stored::Lease* RenewByRequest(const v1::WorkerId& worker, const std::string& request_id,
                                      absl::Time now);

  std::vector<stored::Lease> HeldBy(const std::string& worker_name) const;
  std::vector<stored::Lease> Of(int64_t problem) const;
  std::vector<stored::Lease> Expired(absl::Time now);
  // No lease runs out before this.
  absl::Time next_check() const { return next_check_; }

 private:
  struct Live {
    stored::Lease lease;
    absl::Time expiry;
  };
  // Worker name, instance, request id.
  using Request = std::tuple<std::string, std::string, std::string>;

  const stored::Lease* Renew(Live& live, absl::Time now);

  absl::btree_map<int64_t, Live> live_;
  absl::btree_map<Request, int64_t> by_request_;
  absl::Time next_check_ = absl::InfiniteFuture();
};

}  // namespace coppice
