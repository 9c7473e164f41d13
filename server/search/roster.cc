#include "server/search/roster.h"

#include <algorithm>
#include <vector>

#include "base/errors.h"
#include "base/times.h"

namespace coppice {

void Roster::Add(const v1::RegisterWorkerRequest& request, const std::string& bearer,
                 absl::Time now) {
  Remove(request.worker().name());
  const absl::Duration ttl =
      request.has_lease_ttl() ? FromProto(request.lease_ttl()) : absl::Seconds(30);
  const Worker worker = {request.worker().instance(),
                         request.offer(),
                         request.offer().SerializeAsString(),
                         std::max(request.slots(), 1),
                         ttl,
                         now + ttl,
                         bearer};
  Pool& pool = pools_[worker.pool];
  pool.offer = worker.offer;
  pool.slots += worker.slots;
  workers_[request.worker().name()] = worker;
  next_check_ = std::min(next_check_, worker.known_until);
  ++version_;
}

void Roster::Remove(const std::string& name) {
  const auto found = workers_.find(name);
  if (found == workers_.end()) return;
  const Worker& worker = found->second;
  if ((pools_[worker.pool].slots -= worker.slots) == 0) pools_.erase(worker.pool);
  workers_.erase(found);
  ++version_;
}

void Roster::RemoveAllOf(const std::string& bearer) {
  for (auto at = workers_.begin(); at != workers_.end();) {
    const auto& [name, worker] = *at++;
    if (worker.bearer == bearer) Remove(name);
  }
}

const Worker* Roster::Named(const std::string& name) const {
  const auto found = workers_.find(name);
  return found == workers_.end() ? nullptr : &found->second;
}

absl::StatusOr<const Worker*> Roster::Find(const v1::WorkerId& id, absl::Time busy_until) {
  const auto found = workers_.find(id.name());
  if (found == workers_.end()) {
    return Error(v1::ERROR_REASON_WORKER_NOT_REGISTERED, "the worker `", id.name(),
                 "` is not registered");
  }
  Worker& worker = found->second;
  if (worker.instance != id.instance()) {
    return Error(v1::ERROR_REASON_WORKER_REPLACED, "another process has registered as `", id.name(),
                 "`");
  }
  worker.known_until = std::max(worker.known_until, busy_until + worker.ttl);
  return &worker;
}

int64_t Roster::SlotsFor(const Needs& needs) const {
  int64_t slots = 0;
  for (const auto& [key, pool] : pools_) slots += needs.MetBy(pool.offer) ? pool.slots : 0;
  return slots;
}

int64_t Roster::SlotsWith(const v1::Offer& offer) const {
  const auto found = pools_.find(offer.SerializeAsString());
  return found == pools_.end() ? 0 : found->second.slots;
}

void Roster::Visit(const std::string& after_name,
                   absl::FunctionRef<bool(const std::string&, const Worker&)> visit) const {
  for (auto at = workers_.upper_bound(after_name); at != workers_.end(); ++at) {
    if (!visit(at->first, at->second)) return;
  }
}

void Roster::ForgetSilent(absl::Time now) {
  if (now < next_check_) return;
  next_check_ = absl::InfiniteFuture();
  std::vector<std::string> silent;
  for (const auto& [name, worker] : workers_) {
    if (worker.known_until <= now) {
      silent.push_back(name);
    } else {
      next_check_ = std::min(next_check_, worker.known_until);
    }
  }
  for (const std::string& name : silent) Remove(name);
}

}  // namespace coppice
