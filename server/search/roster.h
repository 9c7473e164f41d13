#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "base/problem/needs.h"
#include "coppice/v1/worker_service.pb.h"

namespace coppice {

struct Worker {
  std::string instance;
  v1::Offer offer;
  // Equal for workers with equal offers.
  std::string pool;
  int slots = 1;
  absl::Duration ttl;
  absl::Time known_until;
  // The name of its access token, if it has one.
  std::string bearer;
};

// The workers that are attached. It lives in memory only: after a restart they register again.
class Roster {
 public:
  // Takes the place of any worker of that name.
  void Add(const v1::RegisterWorkerRequest& request, const std::string& bearer, absl::Time now);
  void Remove(const std::string& name);
  void RemoveAllOf(const std::string& bearer);
  // Null if there is none.
  const Worker* Named(const std::string& name) const;
  // WORKER_NOT_REGISTERED or WORKER_REPLACED. Finding a worker keeps it known until a `ttl` after
  // `busy_until`.
  absl::StatusOr<const Worker*> Find(const v1::WorkerId& id, absl::Time busy_until);

  int64_t SlotsFor(const Needs& needs) const;
  int64_t SlotsWith(const v1::Offer& offer) const;
  // In the order of their names, until `visit` returns false.
  void Visit(const std::string& after_name,
             absl::FunctionRef<bool(const std::string&, const Worker&)> visit) const;

  void ForgetSilent(absl::Time now);
  // No worker is forgotten before this.
  absl::Time next_check() const { return next_check_; }
  // Grows whenever a worker comes or goes.
  int64_t version() const { return version_; }

 private:
  struct Pool {
    v1::Offer offer;
    int64_t slots = 0;
  };

  std::map<std::string, Worker> workers_;
  absl::flat_hash_map<std::string, Pool> pools_;
  absl::Time next_check_ = absl::InfiniteFuture();
  int64_t version_ = 0;
};

}  // namespace coppice
