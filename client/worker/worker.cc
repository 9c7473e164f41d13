#include "client/worker/worker.h"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <array>

#include "base/enums.h"
#include "base/errors.h"
#include "base/hash.h"
#include "base/problem/needs.h"
#include "base/text.h"
#include "base/times.h"

namespace coppice {
namespace {

constexpr absl::Duration kPollWait = absl::Seconds(30);
// In a fast search that spares a second call. A drain cannot cut it short.
constexpr absl::Duration kWaitAfterReport = absl::Milliseconds(10);
// Also how soon the work of a cancelled problem stops.
constexpr absl::Duration kLongestHeartbeatGap = absl::Seconds(3);
constexpr absl::Duration kSignalSpread = absl::Milliseconds(250);
constexpr absl::Duration kBriefly = absl::Seconds(1);

std::string UniqueName(v1::Role role) {
  std::array<char, 65> host{};
  gethostname(host.data(), host.size() - 1);
  return absl::StrCat(host.data(), "-", Word(role), "-", getpid(), "-", RandomId().substr(0, 4));
}

}  // namespace

absl::StatusOr<std::unique_ptr<LocalWorker>> LocalWorker::Start(const Channel& channel,
                                                                Options options) {
  ASSIGN_OR_RETURN(StateFolder state, StateFolder::Open(options.state_folder));
  options.sandbox.scratch = state.scratch();
  options.sandbox.hidden.push_back(state.root());
  std::unique_ptr<LocalWorker> worker(new LocalWorker(channel, options, std::move(state)));
  if (options.offer.role() == v1::ROLE_VERIFY) {
    ASSIGN_OR_RETURN(Sandbox sandbox, Sandbox::Create(options.sandbox));
    worker->performer_.stages = std::make_unique<StageRunner>(std::move(sandbox));
  }
  const absl::MutexLock lock(&worker->mutex_);
  worker->running_slots_ = options.slots;
  for (int i = 0; i < options.slots; ++i) {
    worker->slots_.emplace_back([i, self = worker.get()] {
      if (i == 0) self->outbox_.DeliverLeftovers(self->draining_.get_token());
      self->RunSlot();
    });
  }
  worker->heart_ = std::jthread(
      [self = worker.get()](const std::stop_token& stop) { self->SendHeartbeats(stop); });
  return worker;
}

LocalWorker::LocalWorker(const Channel& channel, const Options& options, StateFolder state)
    : state_(std::move(state)),
      client_(channel),
      outbox_(client_, state_.outbox(), options.shortcut),
      performer_{{client_, state_.blobs()}, state_.scratch(), options.endpoint, options.sandbox},
      preemptible_(options.preemptible),
      last_busy_(Now()) {
  registration_.mutable_worker()->set_name(options.name.empty() ? UniqueName(options.offer.role())
                                                                : options.name);
  registration_.mutable_worker()->set_instance(RandomId());
  registration_.set_slots(options.slots);
  *registration_.mutable_lease_ttl() = ToProto(options.lease_ttl);
  OfferBuiltins(*registration_.mutable_offer() = options.offer);
}

LocalWorker::~LocalWorker() {
  Abort();
  slots_.clear();
  heart_ = {};
  // Also frees a lease that was granted just as its poll was cancelled.
  v1::DeregisterWorkerRequest request;
  *request.mutable_worker() = registration_.worker();
  if (attached_) client_.Send(request, {kBriefly}).IgnoreError();
}

void LocalWorker::Drain() { draining_.request_stop(); }

void LocalWorker::Preempt() {
  Drain();
  preempting_.request_stop();
}

void LocalWorker::Abort() {
  Preempt();
  aborting_.request_stop();
}

absl::Duration LocalWorker::IdleFor() {
  const absl::MutexLock lock(&mutex_);
  return held_.empty() ? Now() - last_busy_ : absl::ZeroDuration();
}

bool LocalWorker::AwaitEnd(absl::Duration timeout) {
  const absl::MutexLock lock(&mutex_);
  return mutex_.AwaitWithTimeout(absl::Condition(
                                     +[](int* running) { return *running == 0; }, &running_slots_),
                                 timeout);
}

absl::Status LocalWorker::failure() {
  const absl::MutexLock lock(&mutex_);
  return failure_;
}

void LocalWorker::RunSlot() {
  v1::AcquireTaskRequest next;
  *next.mutable_worker() = registration_.worker();
  std::optional<v1::Lease> lease;
  do {
    next.set_request_id(RandomId());
    if (lease) lease = Work(*lease, next);
    if (!lease) lease = Acquire(next);
  } while (lease);
  const absl::MutexLock lock(&mutex_);
  --running_slots_;
}

std::optional<v1::Lease> LocalWorker::Acquire(v1::AcquireTaskRequest request) {
  const std::stop_token stop = draining_.get_token();
  *request.mutable_wait() = ToProto(kPollWait);
  for (bool registered = attached_; !stop.stop_requested();) {
    absl::Status status = registered ? absl::OkStatus() : Register();
    if (status.ok()) {
      auto response = client_.Send(request, {kPollWait + absl::Seconds(10), stop});
      if (response.ok() && response->has_lease()) return std::move(*response->mutable_lease());
      status = response.status();
    }
    registered = status.ok();
    if (status.ok() || ReasonOf(status) == v1::ERROR_REASON_WORKER_NOT_REGISTERED) continue;
    if (!IsPassing(status)) {
      const absl::MutexLock lock(&mutex_);
      failure_.Update(status);
      Drain();
    } else if (Sleep(absl::Milliseconds(100), stop) && !said_waiting_.exchange(true)) {
      spdlog::warn("waiting for the daemon: {}", MessageOf(status));
    }
  }
  return std::nullopt;
}

absl::Status LocalWorker::Register() {
  RETURN_IF_ERROR(client_.Send(registration_, {3 * kBriefly, draining_.get_token()}).status());
  const bool returned = said_waiting_.exchange(false);
  if ((!attached_.exchange(true) || returned) && !client_.address().empty()) {
    spdlog::info("attached to {} as {}", client_.address(), registration_.worker().name());
  }
  return absl::OkStatus();
}

std::optional<v1::Lease> LocalWorker::Work(const v1::Lease& lease,
                                           const v1::AcquireTaskRequest& next) {
  const bool judges = registration_.offer().role() == v1::ROLE_JUDGE;
  const bool agent =
      lease.brief().generator().has_agent() || lease.comparison().judge().steps() > 0;
  const bool one_call = (judges || lease.brief().generator().has_model()) && !agent;
  std::stop_source stop;
  const std::stop_callback on_abort((one_call ? aborting_ : preempting_).get_token(),
                                    [&] { stop.request_stop(); });
  {
    const absl::MutexLock lock(&mutex_);
    held_[lease.token()] = one_call ? std::stop_source() : stop;
  }
  auto report = performer_.Perform(lease, stop.get_token());
  // The scheduler's signal may have reached the candidate first, which is no failure of its own.
  if (preemptible_ && !one_call && report && report->usage().ByteSizeLong() == 0 &&
      (report->has_fault() || report->verdict().has_failure() ||
       report->proposal().has_failure()) &&
      !Sleep(kSignalSpread, preempting_.get_token()))
    report.reset();
  std::optional<v1::Lease> following;
  if (report) {
    if (report->has_fault() && !client_.address().empty())
      spdlog::warn("{}: {}", lease.problem(), OneLine(report->fault().message(), 1000));
    if (!draining_.stop_requested()) {
      *report->mutable_next() = next;
      *report->mutable_next()->mutable_wait() = ToProto(kWaitAfterReport);
    }
    following = outbox_.Deliver(*std::move(report), draining_.get_token());
  } else {
    v1::ReleaseTaskRequest release;
    release.set_lease_token(lease.token());
    release.set_maybe_billed(judges || lease.has_brief());
    client_.Send(release, {kBriefly}).IgnoreError();
  }
  const absl::MutexLock lock(&mutex_);
  held_.erase(lease.token());
  last_busy_ = Now();
  return following;
}

void LocalWorker::SendHeartbeats(const std::stop_token& stop) {
  const absl::Duration ttl = FromProto(registration_.lease_ttl());
  while (Sleep(std::min(ttl / 3, kLongestHeartbeatGap), stop)) {
    v1::HeartbeatRequest request;
    *request.mutable_worker() = registration_.worker();
    {
      const absl::MutexLock lock(&mutex_);
      for (const auto& [token, source] : held_) request.add_lease_tokens(token);
    }
    if (request.lease_tokens().empty()) continue;
    const auto response = client_.Send(request, {std::min(ttl, absl::Seconds(30)), stop});
    if (!response.ok()) continue;
    if (response->register_again()) Register().IgnoreError();
    const absl::MutexLock lock(&mutex_);
    for (const std::string& token : response->unwanted_tokens()) {
      if (const auto found = held_.find(token); found != held_.end()) found->second.request_stop();
    }
  }
}

}  // namespace coppice
