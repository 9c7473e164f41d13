#include <algorithm>
#include <atomic>

#include "absl/strings/ascii.h"
#include "base/limits.h"
#include "base/times.h"
#include "coppice/v1/worker_service.grpc.pb.h"
#include "server/calls/blobs.h"
#include "server/calls/briefs.h"
#include "server/calls/read_pool.h"
#include "server/calls/reports.h"
#include "server/rpc/services.h"

namespace coppice {
namespace {

using grpc::CallbackServerContext;
using grpc::ServerUnaryReactor;
using Generated = v1::WorkerService;

constexpr absl::Duration kLongestWait = absl::Minutes(5);
constexpr int kMaxSlots = 100'000;

absl::Status CheckId(const v1::WorkerId& id) {
  const auto fits = [](const std::string& part) {
    return !part.empty() && part.size() <= kMaxNameBytes &&
           std::ranges::none_of(part, absl::ascii_iscntrl);
  };
  return Require(
      fits(id.name()) && fits(id.instance()),
      "worker.name and worker.instance need 1 to 200 bytes each, with no control character");
}

absl::Status CheckRegistration(const v1::RegisterWorkerRequest& request) {
  const v1::Offer& offer = request.offer();
  const absl::Duration ttl = FromProto(request.lease_ttl());
  RETURN_IF_ERROR(CheckId(request.worker()));
  RETURN_IF_ERROR(Require(offer.role() != v1::ROLE_UNSPECIFIED && v1::Role_IsValid(offer.role()),
                          "offer.role is required"));
  RETURN_IF_ERROR(Require(!offer.names().empty() && offer.ByteSizeLong() <= 64 * kKiB,
                          "offer needs at least one of `names`, and at most 64 KiB"));
  RETURN_IF_ERROR(Require(request.slots() >= 0 && request.slots() <= kMaxSlots,
                          "slots must be from 0 to ", kMaxSlots));
  return Require(
      !request.has_lease_ttl() || (ttl >= absl::Seconds(1) && ttl <= absl::Hours(30 * 24)),
      "lease_ttl must be from 1 second to 30 days");
}

template <typename Request>
Request Stamped(Request request, const Caller& caller) {
  caller.Stamp(*request.mutable_worker());
  return request;
}

absl::Status CheckPoll(const v1::AcquireTaskRequest& request) {
  return Require(!request.request_id().empty() && request.request_id().size() <= kMaxRequestIdBytes,
                 "request_id needs 1 to 128 bytes");
}

// A long poll, which may follow a report. It takes no thread while it waits.
template <typename Response>
class LeaseCall final : public ServerUnaryReactor {
 public:
  LeaseCall(Backend& backend, ReadPool& pool, CallbackServerContext& context, Response& response)
      : backend_(backend), pool_(pool), context_(context), response_(response) {}

  void Park(v1::AcquireTaskRequest request, Engine::Command report = {}, size_t bytes = 0) {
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

  void End(const absl::Status& status) { Finish(Conclude(context_, status)); }

  void OnCancel() override {
    cancelled_ = true;
    backend_.engine->DismissPoll(poll_id_);
  }
  void OnDone() override { delete this; }

 private:
  void Answer(PollResult result) {
    const v1::ErrorReason reason = ReasonOf(result.status());
    if (reported_ && (reason == v1::ERROR_REASON_WORKER_NOT_REGISTERED ||
                      reason == v1::ERROR_REASON_WORKER_REPLACED))
      return End(absl::OkStatus());
    if (!result.ok() || !result->has_value()) return End(result.status());
    auto describe = [this, lease = **std::move(result)](Moment& moment) {
      *response_.mutable_lease() = DescribeLease(backend_.plans, moment, lease);
      return absl::OkStatus();
    };
    pool_.Post({std::move(describe), [this](const absl::Status& status) { End(status); }});
  }

  Backend& backend_;
  ReadPool& pool_;
  CallbackServerContext& context_;
  Response& response_;
  const int64_t poll_id_ = backend_.engine->NewPollId();
  bool reported_ = false;
  std::atomic<bool> cancelled_ = false;
};

// Workers are many, so their frequent calls use callbacks. The two that fetch files block.
using Base = Generated::WithCallbackMethod_RegisterWorker<
    Generated::WithCallbackMethod_DeregisterWorker<Generated::WithCallbackMethod_AcquireTask<
        Generated::WithCallbackMethod_Heartbeat<Generated::WithCallbackMethod_ReportResult<
            Generated::WithCallbackMethod_ReleaseTask<Generated::Service>>>>>>;

class WorkerService final : public Base {
 public:
  explicit WorkerService(Backend& backend)
      : backend_(backend),
        pool_(backend.database,
              std::clamp(static_cast<int>(std::thread::hardware_concurrency()), 2, 8)) {}

  ServerUnaryReactor* RegisterWorker(CallbackServerContext* context,
                                     const v1::RegisterWorkerRequest* request,
                                     v1::RegisterWorkerResponse* /*response*/) override {
    return Post(*context, [request](Core& core, const Caller& caller) {
      RETURN_IF_ERROR(CheckRegistration(*request));
      RETURN_IF_ERROR(caller.RequireWork(request->offer().role()));
      v1::RegisterWorkerRequest own = Stamped(*request, caller);
      RETURN_IF_ERROR(caller.Confine(*own.mutable_offer()));
      return core.Register(own, caller.name());
    });
  }

  ServerUnaryReactor* DeregisterWorker(CallbackServerContext* context,
                                       const v1::DeregisterWorkerRequest* request,
                                       v1::DeregisterWorkerResponse* /*response*/) override {
    return Post(*context, [request](Core& core, const Caller& caller) {
      core.Deregister(Stamped(*request, caller).worker());
      return absl::OkStatus();
    });
  }

  ServerUnaryReactor* AcquireTask(CallbackServerContext* context,
                                  const v1::AcquireTaskRequest* request,
                                  v1::AcquireTaskResponse* response) override {
    const auto caller = Admit(backend_, *context, Right::kWork);
    absl::Status status = caller.status();
    status.Update(CheckPoll(*request));
    if (!status.ok()) return Refuse(*context, status);
    auto* call = new LeaseCall(backend_, pool_, *context, *response);
    call->Park(Stamped(*request, *caller));
    return call;
  }

  ServerUnaryReactor* Heartbeat(CallbackServerContext* context, const v1::HeartbeatRequest* request,
                                v1::HeartbeatResponse* response) override {
    return Post(*context, [request, response](Core& core, const Caller& caller) {
      if (request->lease_tokens_size() > kMaxSlots)
        return Error(v1::ERROR_REASON_TOO_LARGE, "more than ", kMaxSlots, " lease tokens");
      *response = core.Heartbeat(Stamped(*request, caller));
      return absl::OkStatus();
    });
  }

  ServerUnaryReactor* ReportResult(CallbackServerContext* context,
                                   const v1::ReportResultRequest* request,
                                   v1::ReportResultResponse* response) override {
    const auto caller = Admit(backend_, *context, Right::kWork);
    absl::Status status = caller.status();
    if (request->has_next()) status.Update(CheckPoll(request->next()));
    if (!status.ok()) return Refuse(*context, status);
    auto* call = new LeaseCall(backend_, pool_, *context, *response);
    const auto report = std::make_shared<Report>();
    auto prepare = [this, caller = *caller, request, report](Moment& moment) -> absl::Status {
      ASSIGN_OR_RETURN(*report, PrepareReport(backend_.plans, moment.reader, caller, *request));
      return absl::OkStatus();
    };
    auto store = [this, caller = *caller, request, response, report,
                  call](const absl::Status& prepared) {
      if (!prepared.ok()) return call->End(prepared);
      auto record = [request, response, report](Core& core) {
        const auto id = core.Record(request->lease_token(), std::move(*report));
        response->set_candidate_id(id.value_or(0));
        return id.status();
      };
      const size_t bytes = request->ByteSizeLong();
      if (request->has_next())
        return call->Park(Stamped(request->next(), caller), std::move(record), bytes);
      backend_.engine->Post(std::move(record), bytes,
                            [call](const absl::Status& outcome) { call->End(outcome); });
    };
    pool_.Post({std::move(prepare), std::move(store)});
    return call;
  }

  ServerUnaryReactor* ReleaseTask(CallbackServerContext* context,
                                  const v1::ReleaseTaskRequest* request,
                                  v1::ReleaseTaskResponse* /*response*/) override {
    return Post(*context, [request](Core& core, const Caller& caller) -> absl::Status {
      ASSIGN_OR_RETURN(const stored::Lease lease,
                       FindLease(core.journal(), request->lease_token()));
      RETURN_IF_ERROR(caller.RequireLease(lease));
      return core.Release(*request);
    });
  }

  grpc::Status GetBundle(grpc::ServerContext* context, const v1::GetBundleRequest* request,
                         v1::GetBundleResponse* response) override {
    return Serve(backend_, *context, Right::kWork, [&](const Caller& caller) {
      return WithAccess(backend_, caller, request->lease_token(), [&](const Access& access) {
        *response->mutable_bundle() = access.bundle;
        return absl::OkStatus();
      });
    });
  }

  grpc::Status FetchBlob(grpc::ServerContext* context, const v1::FetchBlobRequest* request,
                         grpc::ServerWriter<v1::FetchBlobResponse>* stream) override {
    return Serve(backend_, *context, Right::kWork, [&](const Caller& caller) {
      RETURN_IF_ERROR(
          WithAccess(backend_, caller, request->lease_token(), [&](const Access& access) {
            return access.hashes.contains(request->hash())
                       ? absl::OkStatus()
                       : Error(v1::ERROR_REASON_NOT_LEASED, "the lease's bundle has no such file");
          }));
      return SendBlob(backend_.database, request->hash(), *stream);
    });
  }

 private:
  static ServerUnaryReactor* Refuse(CallbackServerContext& context, const absl::Status& status) {
    ServerUnaryReactor* call = context.DefaultReactor();
    call->Finish(Conclude(context, status));
    return call;
  }

  ServerUnaryReactor* Post(CallbackServerContext& context,
                           std::function<absl::Status(Core&, const Caller&)> command) {
    const auto caller = Admit(backend_, context, Right::kWork);
    if (!caller.ok()) return Refuse(context, caller.status());
    ServerUnaryReactor* call = context.DefaultReactor();
    backend_.engine->Post(
        [command = std::move(command), caller = *caller](Core& core) {
          return command(core, caller);
        },
        0,
        [&context, call](const absl::Status& status) { call->Finish(Conclude(context, status)); });
    return call;
  }

  Backend& backend_;
  // For what must not run on gRPC's threads or on the writer: lexing, packing, reading briefs.
  ReadPool pool_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeWorkerService(Backend& backend) {
  return std::make_unique<WorkerService>(backend);
}

}  // namespace coppice
