#pragma once

#include <deque>
#include <optional>

#include "tests/durability/host.h"

namespace coppice::durability {

// Labels that differed only in a number would share a failure's signature, and so one lesson.
inline const char* AnyApproach(Timeline& timeline) {
  constexpr const char* kApproaches[] = {"greedy", "annealing", "exact"};
  return kApproaches[timeline.Between(0, 2)];
}

// A worker with one slot, which keeps to worker_service.proto as far as it lives. It may stall,
// die, fault or give a task back. Its outbox outlasts it.
class Hand {
 public:
  Hand(Timeline& timeline, Host& host, Witness& witness, std::string name, v1::Role role);

  bool HoldsNothing() const { return !lease_ && outbox_.empty(); }

 private:
  using MaybeLease = std::optional<stored::Lease>;

  // These do nothing once the process that asked has died.
  void Later(absl::Duration delay, const std::function<void()>& step);
  template <typename Answer>
  std::function<void(absl::StatusOr<Answer>)> IfAlive(
      const std::function<void(absl::StatusOr<Answer>)>& done) {
    return [this, life = life_, done](absl::StatusOr<Answer> answer) {
      if (life == life_) done(std::move(answer));
    };
  }

  void Restart();
  void Register();
  void Ask();
  absl::StatusOr<MaybeLease> Acquire(Core& core, const v1::AcquireTaskRequest& request);
  void Work(const stored::Lease& lease);
  void Beat(int64_t lease);
  v1::ReportResultRequest ResultOf(const stored::Lease& lease, double usd);
  void Deliver();

  Timeline& timeline_;
  Host& host_;
  Witness& witness_;
  const std::string name_;
  const v1::Role role_;
  int life_ = 0;
  v1::AcquireTaskRequest request_;
  // The objective's, by lease.
  std::map<int64_t, std::string> metrics_;
  int requests_ = 0;
  absl::Duration pause_;
  MaybeLease lease_;
  std::deque<std::pair<stored::Lease, v1::ReportResultRequest>> outbox_;
};

}  // namespace coppice::durability
