#pragma once

#include <grpcpp/support/status.h>

#include <string>

#include "absl/status/status.h"

// Carries a status, with its reason, across gRPC.
namespace coppice {

// As `PROBLEM_NOT_FOUND`, or nothing.
std::string ReasonName(const absl::Status& status);
grpc::Status ToWire(const absl::Status& status);
absl::Status FromWire(const grpc::Status& status);

}  // namespace coppice
