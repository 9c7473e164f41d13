#pragma once

#include "server/rpc/backend.h"

// Turns the core's records into what workers read, and what workers send into what the core takes.
// All of it runs off the writer thread.
namespace coppice {

absl::StatusOr<v1::Lease> DescribeLease(Backend& backend, const stored::Lease& lease);

absl::StatusOr<Report> PrepareReport(Backend& backend, const v1::ReportResultRequest& request);

// Calls `use` with the files that a live lease may see.
absl::Status WithAccess(Backend& backend, const std::string& token,
                        absl::FunctionRef<absl::Status(const Access&)> use);

}  // namespace coppice
