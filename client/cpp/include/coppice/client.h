#pragma once

// All of the client library, for programs outside Coppice.

#include "absl/status/status.h"
#include "coppice/admin_client.h"
#include "coppice/channel.h"
#include "coppice/search_client.h"
#include "coppice/v1/errors.pb.h"
#include "coppice/worker_client.h"

namespace coppice {

// The daemon's reason for an error of any client; UNSPECIFIED if it gave none.
v1::ErrorReason ReasonOf(const absl::Status& status);

}  // namespace coppice
