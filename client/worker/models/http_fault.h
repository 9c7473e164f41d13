#pragma once

#include "client/worker/models/http.h"
#include "coppice/v1/task.pb.h"
#include "nlohmann/json_fwd.hpp"

namespace coppice {

// For a response that holds no answer: what the provider said, and whether waiting would help.
v1::Fault FaultOf(const HttpResponse& response, const nlohmann::json& body);
// For a call that could not be made, or did not end.
v1::Fault FaultOf(const absl::Status& error);

}  // namespace coppice
