#include "client/fleet/pacer.h"

#include <algorithm>

namespace coppice {

int64_t Pacer::Step(const v1::GetDemandResponse& demand, const Jobs& jobs, absl::Time now) {
  if (demand.attached_slots() > 0) {
    stillborn_ = 0;
    unproven_ = false;
  } else if (unproven_ && jobs.pending + jobs.running == 0) {
    // If the work is gone, they may have done it between two looks.
    if (demand.waiting() > 0)
      resting_until_ =
          now + std::min(absl::Seconds(5 << std::min(++stillborn_, 10)), absl::Minutes(15));
    unproven_ = false;
  }

  // A job that has only just started has not attached yet.
  const int64_t spare = std::max<int64_t>(
      std::max(jobs.running * settings_.slots, demand.attached_slots()) - demand.leased(), 0);
  const int64_t wanted =
      std::clamp<int64_t>((demand.waiting() - spare + settings_.slots - 1) / settings_.slots, 0,
                          std::max<int64_t>(settings_.max_workers - jobs.running, 0));
  const int64_t change = wanted - jobs.pending;

  surplus_since_ = change < 0 ? std::min(surplus_since_, now) : absl::InfiniteFuture();
  if (change < 0) return now - surplus_since_ >= settings_.patience ? change : 0;
  if (change == 0 || now < resting_until_) return 0;
  unproven_ = true;
  return change;
}

}  // namespace coppice
