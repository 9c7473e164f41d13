#include "client/worker/models/throttle.h"

#include <algorithm>

#include "base/times.h"
#include "base/usage.h"

namespace coppice {
namespace {

// The daemon waits out a longer Retry-After itself.
constexpr absl::Duration kLongestHold = absl::Minutes(1);

absl::Duration TimeFor(int64_t amount, double per_minute) {
  return per_minute > 0 ? absl::Minutes(static_cast<double>(amount) / per_minute)
                        : absl::ZeroDuration();
}

}  // namespace

absl::Time Pace::NextStart(const v1::Model& model) const {
  if (running_ + 1 > window_ ||
      (model.max_concurrency() > 0 && running_ >= model.max_concurrency()))
    return absl::InfiniteFuture();
  return std::max(next_by_requests_, next_by_tokens_);
}

Pace::Turn Pace::Start(const v1::Model& model, int64_t tokens, absl::Time now) {
  ++running_;
  next_by_requests_ = now + TimeFor(1, model.requests_per_minute());
  next_by_tokens_ = now + TimeFor(tokens, model.tokens_per_minute());
  return {cuts_, tokens};
}

void Pace::End(const v1::Model& model, const Turn& turn, const ChatAnswer& answer, absl::Time now) {
  next_by_tokens_ += TimeFor(Tokens(answer.usage) - turn.tokens, model.tokens_per_minute());
  if (!answer.fault) {
    window_ += 1 / window_;
  } else if (answer.fault->kind() == v1::FAULT_KIND_THROTTLED) {
    next_by_requests_ = std::max(
        next_by_requests_, now + std::min(FromProto(answer.fault->retry_after()), kLongestHold));
    if (turn.cuts == cuts_) {
      window_ = std::max(std::min<double>(window_, running_) / 2, 1.0);
      ++cuts_;
    }
  }
  --running_;
}

std::optional<Pace::Turn> Throttle::Start(const std::string& url, const v1::Model& model,
                                          int64_t tokens, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  Pace& pace = paces_[{url, model.name()}];
  while (!stop.stop_requested()) {
    const absl::Time start = pace.NextStart(model);
    if (start <= Now()) return pace.Start(model, tokens, Now());
    changed_.wait_for(lock, stop, absl::ToChronoNanoseconds(std::min(start - Now(), kLongestHold)),
                      [&] { return pace.NextStart(model) < start; });
  }
  return std::nullopt;
}

void Throttle::End(const std::string& url, const v1::Model& model, const Pace::Turn& turn,
                   const ChatAnswer& answer) {
  const std::lock_guard lock(mutex_);
  paces_[{url, model.name()}].End(model, turn, answer, Now());
  changed_.notify_all();
}

}  // namespace coppice
