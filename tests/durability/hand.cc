#include "tests/durability/hand.h"

#include "base/failure.h"
#include "base/times.h"

namespace coppice::durability {
namespace {

constexpr absl::Duration kTtl = absl::Seconds(9);
constexpr absl::Duration kRetry = absl::Milliseconds(300);

}  // namespace

Hand::Hand(Timeline& timeline, Host& host, Witness& witness, std::string name, v1::Role role)
    : timeline_(timeline), host_(host), witness_(witness), name_(std::move(name)), role_(role) {
  Restart();
}

void Hand::Later(absl::Duration delay, const std::function<void()>& step) {
  timeline_.After(delay, [this, life = life_, step] {
    if (life == life_) step();
  });
}

void Hand::Restart() {
  ++life_;
  lease_.reset();
  // Under another name, its old lease can only run out.
  request_.mutable_worker()->set_name(timeline_.OneIn(2) ? name_ : absl::StrCat(name_, "-", life_));
  request_.mutable_worker()->set_instance(absl::StrCat(life_));
  request_.set_request_id(absl::StrCat(name_, "/", ++requests_));
  Later(timeline_.Millis(10, 5000), [this] { Register(); });
  Later(timeline_.Millis(1000, 120'000), [this] {
    if (!timeline_.stormy) return;
    witness_.Count("workers killed");
    Restart();
  });
}

void Hand::Register() {
  v1::RegisterWorkerRequest request;
  *request.mutable_worker() = request_.worker();
  *request.mutable_lease_ttl() = ToProto(kTtl);
  request.mutable_offer()->set_role(role_);
  request.mutable_offer()->add_names("any");
  request.mutable_offer()->add_names(kBuiltinModel);
  host_.Call<bool>(
      [this, request](Core& core) {
        witness_.Registered(request.worker());
        return core.Register(request).ok();
      },
      IfAlive<bool>([this](const absl::StatusOr<bool>& done) {
        done.ok() ? Deliver() : Later(kRetry, [this] { Register(); });
      }));
}

absl::StatusOr<Hand::MaybeLease> Hand::Acquire(Core& core, const v1::AcquireTaskRequest& request) {
  const int64_t last_lease = core.journal().LastLeaseId();
  ASSIGN_OR_RETURN(const MaybeLease lease, core.Acquire(request, "secret"));
  if (!lease) return lease;
  witness_.Renewed(lease->id());
  metrics_[lease->id()] =
      core.journal().GetProblem(lease->problem_id(), lease->revision()).objective().metric();
  if (lease->id() <= last_lease) witness_.Count("grants repeated");
  // Its task is new, unless the stored progress has counted it, or this transaction has lost it.
  const stored::Progress progress = core.journal().GetProgress(lease->problem_id());
  if (lease->id() > last_lease && IsGeneration(lease->task()) && lease->task().losses() == 0 &&
      lease->task().id() > progress.last_task_id()) {
    int64_t slots = 0;
    core.roster().Visit("", [&](const std::string&, const Worker& worker) {
      slots += worker.offer.role() == v1::ROLE_VERIFY ? 1 : 0;
      return true;
    });
    const int64_t pending =
        core.Find(progress.summary().name()).value()->Summarize().counts().pending();
    witness_.Require(Checker::kReserved, pending < 2 * std::max<int64_t>(slots, 1),
                     "a generation began while ", pending, " candidates waited for ", slots,
                     " verifiers");
  }
  return lease;
}

void Hand::Ask() {
  host_.Call<MaybeLease>([this, request = request_](Core& core) { return Acquire(core, request); },
                         IfAlive<MaybeLease>([this](const absl::StatusOr<MaybeLease>& answer) {
                           const v1::ErrorReason reason = ReasonOf(answer.status());
                           if (reason == v1::ERROR_REASON_WORKER_NOT_REGISTERED) return Register();
                           if (reason == v1::ERROR_REASON_WORKER_REPLACED) return Restart();
                           if (answer.ok() && answer->has_value()) return Work(**answer);
                           pause_ = std::clamp(2 * pause_, kRetry, kTtl / 3);
                           Later(pause_, [this] { Ask(); });
                         }),
                         [this](const MaybeLease& lease) {
                           if (lease) witness_.Granted(*lease);
                         });
}

void Hand::Work(const stored::Lease& lease) {
  lease_ = lease;
  pause_ = absl::ZeroDuration();
  request_.set_request_id(absl::StrCat(name_, "/", ++requests_));
  if (timeline_.Mishap(30)) {
    v1::ReleaseTaskRequest release;
    release.set_lease_token(TokenOf(lease));
    lease_.reset();
    return host_.Call<bool>(
        [this, release, id = lease.id()](Core& core) {
          witness_.Released(id);
          return core.Release(release).ok();
        },
        IfAlive<bool>([this](const absl::StatusOr<bool>&) { Ask(); }));
  }
  // The provider bills a call as it begins, whatever becomes of the worker.
  const double usd =
      IsGeneration(lease.task()) ? static_cast<double>(timeline_.Between(90, 100)) / 100 : 0;
  witness_.Billed(lease.problem_id(), usd);
  // One that stalls sends no heartbeat either.
  const bool stalls = timeline_.Mishap(12);
  if (!stalls) Beat(lease.id());
  Later(timeline_.Millis(50, stalls || timeline_.OneIn(10) ? 25'000 : 2000), [=, this] {
    witness_.Produced(lease, outbox_.emplace_back(lease, ResultOf(lease, usd)).second);
    lease_.reset();
    Deliver();
  });
}

void Hand::Beat(int64_t lease) {
  Later(kTtl / 3, [=, this] {
    if (!lease_ || lease_->id() != lease) return;
    v1::HeartbeatRequest request;
    *request.mutable_worker() = request_.worker();
    request.add_lease_tokens(TokenOf(*lease_));
    host_.Call<bool>(
        [=, this](Core& core) {
          witness_.Renewed(lease);
          return core.Heartbeat(request).register_again();
        },
        [](const absl::StatusOr<bool>&) {});
    Beat(lease);
  });
}

v1::ReportResultRequest Hand::ResultOf(const stored::Lease& lease, double usd) {
  v1::ReportResultRequest report;
  report.set_lease_token(TokenOf(lease));
  report.mutable_usage()->set_cost_usd(usd);
  if (timeline_.Mishap(20)) {
    *report.mutable_fault() = MakeFault(v1::FAULT_KIND_TRANSIENT, "it broke");
  } else if (IsGeneration(lease.task())) {
    report.mutable_proposal()->set_content(
        absl::StrCat("x = '", name_, "', ", lease.id(), ", ", requests_));
    report.mutable_proposal()->set_approach(AnyApproach(timeline_));
    report.mutable_proposal()->set_idea(absl::StrCat("idea ", lease.id()));
  } else if (timeline_.OneIn(4)) {
    *report.mutable_verdict()->mutable_failure() =
        MakeFailure(v1::FAILURE_KIND_INVALID, timeline_.OneIn(2) ? "too slow" : "unsorted");
  } else {
    (*report.mutable_verdict()->mutable_metrics())[metrics_[lease.id()]] =
        static_cast<double>(timeline_.Between(1, 100));
    (*report.mutable_verdict()->mutable_metrics())["lab"] =
        static_cast<double>(timeline_.Between(1, 100));
  }
  return report;
}

void Hand::Deliver() {
  if (outbox_.empty()) return Ask();
  const stored::Lease lease = outbox_.front().first;
  const v1::ReportResultRequest report = outbox_.front().second;
  host_.Call<int64_t>(
      [=, this](Core& core) { return host_.Record(core, report); },
      IfAlive<int64_t>([this](const absl::StatusOr<int64_t>& answer) {
        if (absl::IsUnavailable(answer.status())) return Later(kRetry, [this] { Deliver(); });
        witness_.Require(Checker::kPaid, answer.ok(),
                         "a result was refused: ", answer.status().message());
        outbox_.pop_front();
        Deliver();
      }),
      [=, this](const int64_t& answer) { witness_.Reported(lease, report, answer); });
}

}  // namespace coppice::durability
