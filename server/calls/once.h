#pragma once

#include <functional>
#include <string>

#include "base/errors.h"
#include "server/search/core.h"

namespace coppice {

template <typename Response>
using Change = std::function<absl::StatusOr<Response>(Core&)>;

// Makes the change, unless a request with that id has. `digest` tells two requests apart.
// The answer is stored in the transaction that makes the change, so the two cannot part.
template <typename Response>
absl::StatusOr<Response> ApplyOnce(Core& core, const std::string& id, const std::string& digest,
                                   const Change<Response>& change) {
  if (id.empty()) return change(core);
  Response response;
  if (const auto earlier = core.journal().FindRequest(id)) {
    if (earlier->digest != digest)
      return Error(v1::ERROR_REASON_REQUEST_ID_REUSED,
                   "request_id was used for a different request");
    response.ParseFromString(earlier->response);
    return response;
  }
  ASSIGN_OR_RETURN(response, change(core));
  core.journal().RememberRequest(id, {digest, response.SerializeAsString()}, core.now());
  return response;
}

}  // namespace coppice
