#pragma once

#include <functional>
#include <memory>
#include <stop_token>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "coppice/channel.h"
#include "coppice/v1/worker_service.pb.h"

namespace coppice {

// The workers' service; worker_service.proto says what each call does. A call waits for a daemon
// that is down until its time is up, and is then UNAVAILABLE. Safe on any thread.
class WorkerClient {
 public:
  struct Patience {
    absl::Duration timeout = absl::Seconds(30);
    // Ends the call as CANCELLED.
    std::stop_token stop;
  };

  explicit WorkerClient(const Channel& channel);

  absl::StatusOr<v1::RegisterWorkerResponse> Send(const v1::RegisterWorkerRequest& request,
                                                  const Patience& patience) const;
  absl::StatusOr<v1::DeregisterWorkerResponse> Send(const v1::DeregisterWorkerRequest& request,
                                                    const Patience& patience) const;
  absl::StatusOr<v1::AcquireTaskResponse> Send(const v1::AcquireTaskRequest& request,
                                               const Patience& patience) const;
  absl::StatusOr<v1::HeartbeatResponse> Send(const v1::HeartbeatRequest& request,
                                             const Patience& patience) const;
  absl::StatusOr<v1::ReportResultResponse> Send(const v1::ReportResultRequest& request,
                                                const Patience& patience) const;
  absl::StatusOr<v1::ReleaseTaskResponse> Send(const v1::ReleaseTaskRequest& request,
                                               const Patience& patience) const;
  absl::StatusOr<v1::GetBundleResponse> Send(const v1::GetBundleRequest& request,
                                             const Patience& patience) const;
  absl::Status FetchBlob(const v1::FetchBlobRequest& request, const Patience& patience,
                         const std::function<absl::Status(absl::string_view)>& take) const;

  const std::string& address() const { return channel_.address; }

 private:
  struct Stub;

  Channel channel_;
  std::shared_ptr<Stub> stub_;
};

}  // namespace coppice
