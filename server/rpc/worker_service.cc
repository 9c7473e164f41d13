#include <algorithm>

#include "absl/strings/ascii.h"
#include "base/limits.h"
#include "base/times.h"
#include "coppice/v1/worker_service.grpc.pb.h"
#include "server/calls/blobs.h"
#include "server/calls/briefs.h"
#include "server/calls/lease_call.h"
#include "server/calls/read_pool.h"
#include "server/rpc/services.h"

namespace coppice {
namespace {

using grpc::CallbackServerContext;
using grpc::ServerUnaryReactor;
using Generated = v1::WorkerService;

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

class LeaseReactor final : public ServerUnaryReactor, public LeaseCall {
 public:
  LeaseReactor(Backend& backend, ReadPool& pool, CallbackServerContext& context)
      : LeaseCall(backend, pool), context_(context) {}

  void End(const absl::Status& status) override { Finish(Conclude(context_, status)); }
  void OnCancel() override { Cancel(); }
  void OnDone() override { delete this; }

 private:
  CallbackServerContext& context_;
};

// Workers are many, so their frequent calls use callbacks. The two that fetch files block.
using Base = Generated::WithCallbackMethod_RegisterWorker<
    Generated::WithCallbackMethod_DeregisterWorker<Generated::WithCallbackMethod_AcquireTask<
        Generated::WithCallbackMethod_Heartbeat<Generated::WithCallbackMethod_ReportResult<
            Generated::WithCallbackMethod_ReleaseTask<Generated::Service>>>>>>;

class WorkerService final : public Base {
 public:
  WorkerService(Backend& backend, ReadPool& pool) : backend_(backend), pool_(pool) {}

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
    if (!caller.ok()) return Refuse(*context, caller.status());
    auto* call = new LeaseReactor(backend_, pool_, *context);
    call->Acquire(*caller, *request, *response);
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
    if (!caller.ok()) return Refuse(*context, caller.status());
    auto* call = new LeaseReactor(backend_, pool_, *context);
    call->Report(*caller, *request, *response);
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
  ReadPool& pool_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeWorkerService(Backend& backend, ReadPool& pool) {
  return std::make_unique<WorkerService>(backend, pool);
}

}  // namespace coppice
