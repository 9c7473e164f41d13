#pragma once

#include "server/calls/backend.h"
#include "server/calls/moment.h"

// Turns the core's records into what workers read. All of it runs off the writer thread.
namespace coppice {

v1::Lease DescribeLease(Plans& plans, Moment& moment, const stored::Lease& lease);

// Calls `use` with the files that a live lease may see.
absl::Status WithAccess(Backend& backend, const Caller& caller, const std::string& token,
                        absl::FunctionRef<absl::Status(const Access&)> use);

}  // namespace coppice
