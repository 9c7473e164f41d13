#pragma once

#include <map>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace coppice {

struct HttpRequest {
  std::string url;
  // As `Name: value`.
  std::vector<std::string> headers;
  std::string body;
  absl::Duration timeout;
};

struct HttpResponse {
  int status = 0;
  // By lower-case name.
  std::map<std::string, std::string> headers;
  std::string body;
};

// Any HTTP status is an answer. Errors: CANCELLED when stopped, DEADLINE_EXCEEDED, OUT_OF_RANGE for
// a body above `kMaxReplyBytes`, FAILED_PRECONDITION for a bad URL or certificate, and UNAVAILABLE.
// Each thread keeps its connections open for its next call.
absl::StatusOr<HttpResponse> Post(const HttpRequest& request, const std::stop_token& stop);

}  // namespace coppice
