#include "server/search/lease_table.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "base/errors.h"
#include "base/times.h"

namespace coppice {
namespace {

// 0 for what is no token.
int64_t IdIn(const std::string& token) {
  int64_t id = 0;
  return absl::SimpleAtoi(token.substr(0, token.find('-')), &id) ? id : 0;
}

}  // namespace

std::string TokenOf(const stored::Lease& lease) {
  return absl::StrCat(lease.id(), "-", lease.secret());
}

absl::StatusOr<stored::Lease> FindLease(storage::Reader& reader, const std::string& token) {
  auto lease = reader.FindLease(IdIn(token));
  if (lease && TokenOf(*lease) == token) return *std::move(lease);
  return Error(v1::ERROR_REASON_LEASE_NOT_FOUND, "this database granted no lease with that token");
}

void LeaseTable::Add(const stored::Lease& lease, absl::Time now) {
  by_request_[{lease.worker_name(), lease.worker_instance(), lease.request_id()}] = lease.id();
  Renew(live_[lease.id()] = {lease, now}, now);
}

void LeaseTable::Remove(int64_t id) {
  const auto found = live_.find(id);
  if (found == live_.end()) return;
  const stored::Lease& lease = found->second.lease;
  by_request_.erase({lease.worker_name(), lease.worker_instance(), lease.request_id()});
  live_.erase(found);
}

const stored::Lease* LeaseTable::RenewByToken(const std::string& token, absl::Time now) {
  const auto found = live_.find(IdIn(token));
  return found != live_.end() && TokenOf(found->second.lease) == token ? Renew(found->second, now)
                                                                       : nullptr;
}

const stored::Lease* LeaseTable::RenewByRequest(const v1::WorkerId& worker,
                                                const std::string& request_id, absl::Time now) {
  const auto found = by_request_.find({worker.name(), worker.instance(), request_id});
  return found == by_request_.end() ? nullptr : Renew(live_.at(found->second), now);
}

const stored::Lease* LeaseTable::Renew(Live& live, absl::Time now) {
  absl::Time expiry = now + FromProto(live.lease.ttl());
  if (live.lease.has_deadline()) expiry = std::min(expiry, FromProto(live.lease.deadline()));
  live.expiry = expiry;
  next_check_ = std::min(next_check_, expiry);
  return &live.lease;
}

std::vector<stored::Lease> LeaseTable::HeldBy(const std::string& worker_name) const {
  std::vector<stored::Lease> held;
  for (auto at = by_request_.lower_bound({worker_name, "", ""});
       at != by_request_.end() && std::get<0>(at->first) == worker_name; ++at) {
    held.push_back(live_.at(at->second).lease);
  }
  return held;
}

std::vector<stored::Lease> LeaseTable::Of(int64_t problem) const {
  std::vector<stored::Lease> found;
  for (const auto& [id, live] : live_) {
    if (live.lease.problem_id() == problem) found.push_back(live.lease);
  }
  return found;
}

std::vector<stored::Lease> LeaseTable::Expired(absl::Time now) {
  std::vector<stored::Lease> expired;
  if (now < next_check_) return expired;
  next_check_ = absl::InfiniteFuture();
  for (const auto& [id, live] : live_) {
    if (live.expiry <= now) {
      expired.push_back(live.lease);
    } else {
      next_check_ = std::min(next_check_, live.expiry);
    }
  }
  return expired;
}

}  // namespace coppice
