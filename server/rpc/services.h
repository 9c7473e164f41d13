#pragma once

#include <grpcpp/impl/service_type.h>
#include <grpcpp/server_context.h>

#include <memory>

#include "base/wire/status.h"
#include "server/rpc/backend.h"

namespace coppice {

std::unique_ptr<grpc::Service> MakeSearchService(Backend& backend);
std::unique_ptr<grpc::Service> MakeViewService(Backend& backend);
// The backend must have an engine.
std::unique_ptr<grpc::Service> MakeWorkerService(Backend& backend);

// The status to end a call with. Also puts its reason in the trailing metadata.
template <typename Context>
grpc::Status Conclude(Context& context, const absl::Status& status) {
  if (const std::string reason = ReasonName(status); !reason.empty())
    context.AddTrailingMetadata("coppice-reason", reason);
  return ToWire(status);
}

}  // namespace coppice
