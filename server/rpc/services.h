#pragma once

#include <grpcpp/impl/service_type.h>
#include <grpcpp/server_context.h>

#include <memory>

#include "base/wire/status.h"
#include "server/calls/backend.h"
#include "server/calls/read_pool.h"

namespace coppice {

std::unique_ptr<grpc::Service> MakeSearchService(Backend& backend);
std::unique_ptr<grpc::Service> MakeViewService(Backend& backend);
std::unique_ptr<grpc::Service> MakeAdminService(Backend& backend);
// The backend must have an engine.
std::unique_ptr<grpc::Service> MakeWorkerService(Backend& backend, ReadPool& pool);

// Every call begins with this.
absl::StatusOr<Caller> Admit(Backend& backend, const grpc::ServerContextBase& context, Right right);

// The status to end a call with. Also puts its reason in the trailing metadata.
template <typename Context>
grpc::Status Conclude(Context& context, const absl::Status& status) {
  if (const std::string reason = ReasonName(status); !reason.empty())
    context.AddTrailingMetadata("coppice-reason", reason);
  return ToWire(status);
}

// For a call that has a thread: `handle` gets the caller, if that has the right.
inline grpc::Status Serve(Backend& backend, grpc::ServerContext& context, Right right,
                          absl::FunctionRef<absl::Status(const Caller&)> handle) {
  const auto caller = Admit(backend, context, right);
  return Conclude(context, caller.ok() ? handle(*caller) : caller.status());
}

}  // namespace coppice
