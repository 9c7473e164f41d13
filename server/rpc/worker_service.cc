#include <algorithm>

#include "absl/strings/ascii.h"
#include "base/limits.h"
#include "base/thread_pool.h"
#include "base/times.h"
#include "coppice/v1/worker_service.grpc.pb.h"
#include "server/rpc/blobs.h"
#include "server/rpc/briefs.h"
#include "server/rpc/reports.h"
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

// A long poll. It takes no thread while it waits.
class AcquireCall final : public ServerUnaryReactor {
 public:
  AcquireCall(Backend& backend, ThreadPool& pool, CallbackServerContext& context,
              v1::AcquireTaskRequest request, v1::AcquireTaskResponse& response)
      : backend_(backend), context_(context), response_(response) {
    *request.mutable_wait() =
        ToProto(std::clamp(FromProto(request.wait()), absl::ZeroDuration(), kLongestWait));
    poll_id_ = backend.engine->Park(std::move(request), [this, &pool](const PollResult& result) {
      pool.Post([this, result] { Finish(Conclude(context_, Describe(result))); });
    });
  }

  void OnCancel() override { backend_.engine->DismissPoll(poll_id_); }
  void OnDone() override { delete this; }

 private:
  absl::Status Describe(const PollResult& result) {
    ASSIGN_OR_RETURN(const std::optional<stored::Lease> lease, PollResult(result));
    if (lease) {
      ASSIGN_OR_RETURN(*response_.mutable_lease(), DescribeLease(backend_, *lease));
    }
    return absl::OkStatus();
  }

  Backend& backend_;
  CallbackServerContext& context_;
  v1::AcquireTaskResponse& response_;
  int64_t poll_id_ = 0;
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
        pool_(std::clamp(static_cast<int>(std::thread::hardware_concurrency()), 2, 8)) {}

  ServerUnaryReactor* RegisterWorker(CallbackServerContext* context,
                                     const v1::RegisterWorkerRequest* request,
                                     v1::RegisterWorkerResponse* /*response*/) override {
    return Post(*context, [request](Core& core) {
      RETURN_IF_ERROR(CheckRegistration(*request));
      core.Register(*request);
      return absl::OkStatus();
    });
  }

  ServerUnaryReactor* DeregisterWorker(CallbackServerContext* context,
                                       const v1::DeregisterWorkerRequest* request,
                                       v1::DeregisterWorkerResponse* /*response*/) override {
    return Post(*context, [request](Core& core) {
      core.Deregister(request->worker());
      return absl::OkStatus();
    });
  }

  ServerUnaryReactor* AcquireTask(CallbackServerContext* context,
                                  const v1::AcquireTaskRequest* request,
                                  v1::AcquireTaskResponse* response) override {
    const absl::Status valid = Require(
        !request->request_id().empty() && request->request_id().size() <= kMaxRequestIdBytes,
        "request_id needs 1 to 128 bytes");
    if (valid.ok()) return new AcquireCall(backend_, pool_, *context, *request, *response);
    ServerUnaryReactor* call = context->DefaultReactor();
    call->Finish(Conclude(*context, valid));
    return call;
  }

  ServerUnaryReactor* Heartbeat(CallbackServerContext* context, const v1::HeartbeatRequest* request,
                                v1::HeartbeatResponse* response) override {
    return Post(*context, [request, response](Core& core) {
      *response = core.Heartbeat(*request);
      return absl::OkStatus();
    });
  }

  ServerUnaryReactor* ReportResult(CallbackServerContext* context,
                                   const v1::ReportResultRequest* request,
                                   v1::ReportResultResponse* response) override {
    ServerUnaryReactor* call = context->DefaultReactor();
    const auto finish = [context, call](const absl::Status& status) {
      call->Finish(Conclude(*context, status));
    };
    pool_.Post([this, request, response, finish] {
      auto report = PrepareReport(backend_, *request);
      if (!report.ok()) return finish(report.status());
      backend_.engine->Post(
          [request, response, ready = *std::move(report)](Core& core) mutable -> absl::Status {
            ASSIGN_OR_RETURN(const int64_t id,
                             core.Record(request->lease_token(), std::move(ready)));
            response->set_candidate_id(id);
            return absl::OkStatus();
          },
          request->ByteSizeLong(), finish);
    });
    return call;
  }

  ServerUnaryReactor* ReleaseTask(CallbackServerContext* context,
                                  const v1::ReleaseTaskRequest* request,
                                  v1::ReleaseTaskResponse* /*response*/) override {
    return Post(*context, [request](Core& core) { return core.Release(*request); });
  }

  grpc::Status GetBundle(grpc::ServerContext* context, const v1::GetBundleRequest* request,
                         v1::GetBundleResponse* response) override {
    return Conclude(*context,
                    WithAccess(backend_, request->lease_token(), [&](const Access& access) {
                      *response->mutable_bundle() = access.bundle;
                      return absl::OkStatus();
                    }));
  }

  grpc::Status FetchBlob(grpc::ServerContext* context, const v1::FetchBlobRequest* request,
                         grpc::ServerWriter<v1::FetchBlobResponse>* stream) override {
    const absl::Status allowed =
        WithAccess(backend_, request->lease_token(), [&](const Access& access) {
          return access.hashes.contains(request->hash())
                     ? absl::OkStatus()
                     : Error(v1::ERROR_REASON_NOT_LEASED, "the lease's bundle has no such file");
        });
    return Conclude(*context,
                    allowed.ok() ? SendBlob(backend_.database, request->hash(), *stream) : allowed);
  }

 private:
  ServerUnaryReactor* Post(CallbackServerContext& context, Engine::Command command) {
    ServerUnaryReactor* call = context.DefaultReactor();
    backend_.engine->Post(std::move(command), 0, [&context, call](const absl::Status& status) {
      call->Finish(Conclude(context, status));
    });
    return call;
  }

  Backend& backend_;
  // For what must not run on gRPC's threads or on the writer: lexing, packing, reading briefs.
  ThreadPool pool_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeWorkerService(Backend& backend) {
  return std::make_unique<WorkerService>(backend);
}

}  // namespace coppice
