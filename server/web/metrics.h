#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "server/web/rpc_bridge.h"

namespace coppice {

// In Prometheus' text format, read afresh through the RPCs. docs/http.md lists them.
absl::StatusOr<std::string> MetricsText(const RpcBridge& bridge);

}  // namespace coppice
