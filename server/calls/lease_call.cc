#include "server/calls/lease_call.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "absl/synchronization/notification.h"
#include "base/limits.h"
#include "base/times.h"
#include "server/calls/briefs.h"
#include "server/calls/reports.h"

namespace coppice {
namespace {

constexpr absl::Duration kLongestWait = absl::Minutes(5);

absl::Status CheckPoll(const v1::AcquireTaskRequest& request) {
  return Require(!request.request_id().empty() && request.request_id().size() <= kMaxRequestIdBytes,
                 "request_id needs 1 to 128 bytes");
}

// It outlives a caller that has given up.
struct AwaitedCall final : LeaseCall {
  using LeaseCall::LeaseCall;

  void End(const absl::Status& outcome) override {
    const std::shared_ptr<AwaitedCall> last_use = std::move(self);
    status = outcome;
    ended.Notify();
  }

  v1::ReportResultRequest request;
  v1::ReportResultResponse response;
  absl::Status status;
  absl::Notification ended;
  std::shared_ptr<AwaitedCall> self;
};

}  // namespace

void LeaseCall::Acquire(const Caller& caller, const v1::AcquireTaskRequest& request,
                        v1::AcquireTaskResponse& response) {
  if (const absl::Status checked = CheckPoll(request); !checked.ok()) return End(checked);
  lease_ = [&response] { return response.mutable_lease(); };
  Park(caller, request);
}

void LeaseCall::Report(const Caller& caller, const v1::ReportResultRequest& request,
                       v1::ReportResultResponse& response) {
  if (request.has_next()) {
    if (const absl::Status checked = CheckPoll(request.next()); !checked.ok()) return End(checked);
  }
  lease_ = [&response] { return response.mutable_lease(); };
  const auto report = std::make_shared<coppice::Report>();
  auto prepare = [this, caller, &request, report](Moment& moment) -> absl::Status {
    ASSIGN_OR_RETURN(*report, PrepareReport(backend_.plans, moment.reader, caller, request));
    return absl::OkStatus();
  };
  auto store = [this, caller, &request, &response, report](const absl::Status& prepared) {
    if (!prepared.ok()) return End(prepared);
    auto record = [&request, &response, report](Core& core) {
      const auto id = core.Record(request.lease_token(), std::move(*report));
      response.set_candidate_id(id.value_or(0));
      return id.status();
    };
    const size_t bytes = request.ByteSizeLong();
    if (request.has_next()) return Park(caller, request.next(), std::move(record), bytes);
    backend_.engine->Post(std::move(record), bytes,
                          [this](const absl::Status& outcome) { End(outcome); });
  };
  pool_.Post({std::move(prepare), std::move(store)});
}

void LeaseCall::Cancel() {
  cancelled_ = true;
  backend_.engine->DismissPoll(poll_id_);
}

void LeaseCall::Park(const Caller& caller, v1::AcquireTaskRequest request, Engine::Command report,
                     size_t bytes) {
  caller.Stamp(*request.mutable_worker());
  *request.mutable_wait() =
      ToProto(std::clamp(FromProto(request.wait()), absl::ZeroDuration(), kLongestWait));
  Poll poll = {poll_id_, std::move(request),
               [this](PollResult result) { Answer(std::move(result)); }};
  if (report) {
    poll.first = [this, report = std::move(report)](Core& core) {
      RETURN_IF_ERROR(report(core));
      reported_ = true;
      // A dismissal that overtook the poll has found nothing to dismiss.
      return cancelled_ ? absl::CancelledError() : absl::OkStatus();
    };
  }
  backend_.engine->Park(std::move(poll), bytes);
}

void LeaseCall::Answer(PollResult result) {
  const v1::ErrorReason reason = ReasonOf(result.status());
  if (reported_ && (reason == v1::ERROR_REASON_WORKER_NOT_REGISTERED ||
                    reason == v1::ERROR_REASON_WORKER_REPLACED))
    return End(absl::OkStatus());
  if (!result.ok() || !result->has_value()) return End(result.status());
  auto describe = [this, lease = **std::move(result)](Moment& moment) {
    *lease_() = DescribeLease(backend_.plans, moment, lease);
    return absl::OkStatus();
  };
  pool_.Post({std::move(describe), [this](const absl::Status& status) { End(status); }});
}

absl::StatusOr<v1::ReportResultResponse> ReportAndWait(Backend& backend, ReadPool& pool,
                                                       const v1::ReportResultRequest& request,
                                                       absl::Duration timeout) {
  const auto call = std::make_shared<AwaitedCall>(backend, pool);
  // Parsing refuses text that is not UTF-8, which could be stored but never read again.
  const std::string bytes = request.SerializeAsString();
  if (std::ssize(bytes) > kMaxRequestBytes || !call->request.ParseFromString(bytes))
    return absl::UnavailableError("the report is too large, or malformed");
  call->self = call;
  call->Report(Caller(), call->request, call->response);
  if (!call->ended.WaitForNotificationWithTimeout(timeout)) {
    call->Cancel();
    return absl::UnavailableError("the daemon is slow to answer");
  }
  RETURN_IF_ERROR(call->status);
  return std::move(call->response);
}

}  // namespace coppice
