#include "coppice/worker_client.h"

#include <grpcpp/channel.h>

#include "client/cpp/calls.h"
#include "coppice/v1/worker_service.grpc.pb.h"

namespace coppice {

struct WorkerClient::Stub {
  v1::WorkerService::Stub calls;
};

WorkerClient::WorkerClient(const Channel& channel)
    : address_(channel.address),
      stub_(std::make_shared<Stub>(v1::WorkerService::Stub(channel.grpc))) {}

#define COPPICE_UNARY(Name)                                                               \
  absl::StatusOr<v1::Name##Response> WorkerClient::Send(const v1::Name##Request& request, \
                                                        const Patience& patience) const { \
    return Call(address_, {patience.timeout, true, patience.stop})                        \
        .Unary(stub_->calls, &v1::WorkerService::Stub::Name, request);                    \
  }
COPPICE_UNARY(RegisterWorker)
COPPICE_UNARY(DeregisterWorker)
COPPICE_UNARY(AcquireTask)
COPPICE_UNARY(Heartbeat)
COPPICE_UNARY(ReportResult)
COPPICE_UNARY(ReleaseTask)
COPPICE_UNARY(GetBundle)
#undef COPPICE_UNARY

absl::Status WorkerClient::FetchBlob(
    const v1::FetchBlobRequest& request, const Patience& patience,
    const std::function<absl::Status(absl::string_view)>& take) const {
  Call call(address_, {patience.timeout, true, patience.stop});
  return call.Drain(stub_->calls.FetchBlob(call.context(), request),
                    [&](const v1::FetchBlobResponse& chunk) { return take(chunk.data()); });
}

}  // namespace coppice
