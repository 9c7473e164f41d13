#include "coppice/worker_client.h"

#include <grpcpp/channel.h>

#include "client/cpp/calls.h"
#include "coppice/v1/worker_service.grpc.pb.h"

namespace coppice {

struct WorkerClient::Stub {
  v1::WorkerService::Stub calls;
};

WorkerClient::WorkerClient(const Channel& channel)
    : channel_(channel), stub_(std::make_shared<Stub>(v1::WorkerService::Stub(channel.grpc))) {}

#define COPPICE_UNARY(Name)                                                               \
  absl::StatusOr<v1::Name##Response> WorkerClient::Send(const v1::Name##Request& request, \
                                                        const Patience& patience) const { \
    return Call(channel_, {patience.timeout, true, patience.stop})                        \
        .Unary(stub_->calls, &v1::WorkerService::Stub::Name, request);                    \
  }
COPPICE_UNARY(DeregisterWorker)
COPPICE_UNARY(AcquireTask)
COPPICE_UNARY(Heartbeat)
COPPICE_UNARY(ReportResult)
COPPICE_UNARY(ReleaseTask)
COPPICE_UNARY(GetBundle)
#undef COPPICE_UNARY

// A call that has waited in vain does not say why it could not connect. One that does not wait
// does.
absl::StatusOr<v1::RegisterWorkerResponse> WorkerClient::Send(
    const v1::RegisterWorkerRequest& request, const Patience& patience) const {
  const auto attempt = [&](bool wait) {
    return Call(channel_, {patience.timeout, wait, patience.stop})
        .Unary(stub_->calls, &v1::WorkerService::Stub::RegisterWorker, request);
  };
  auto response = attempt(true);
  return absl::IsUnavailable(response.status()) ? attempt(false) : response;
}

absl::Status WorkerClient::FetchBlob(
    const v1::FetchBlobRequest& request, const Patience& patience,
    const std::function<absl::Status(absl::string_view)>& take) const {
  Call call(channel_, {patience.timeout, true, patience.stop});
  return call.Drain(stub_->calls.FetchBlob(call.context(), request),
                    [&](const v1::FetchBlobResponse& chunk) { return take(chunk.data()); });
}

}  // namespace coppice
