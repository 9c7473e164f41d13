#pragma once

#include <functional>
#include <map>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace coppice {

// For AWS's Signature Version 4.
struct AwsSigning {
  // As `REGION:SERVICE`. Empty: the request is not signed.
  std::string scope;
  std::string key_id;
  std::string secret;
};

struct HttpRequest {
  std::string url;
  // As `Name: value`.
  std::vector<std::string> headers;
  std::string body;
  // For the whole call, and for each wait for its next bytes.
  absl::Duration timeout = absl::InfiniteDuration();
  absl::Duration idle_timeout = absl::InfiniteDuration();
  AwsSigning signing;
};

struct HttpResponse {
  // 0 if none came.
  int status = 0;
  // By lower-case name.
  std::map<std::string, std::string> headers;
  // Empty for an event stream.
  std::string body;
  // Why it ended early: CANCELLED when stopped, DEADLINE_EXCEEDED, OUT_OF_RANGE when it is too
  // large, or UNAVAILABLE.
  absl::Status broken;
};

enum class Flow { kGoOn, kComplete, kTooLarge };
// Is given the data of each event of a stream.
using EventSink = std::function<Flow(absl::string_view)>;

// An error means that the server did not get the request: CANCELLED, FAILED_PRECONDITION for a bad
// URL or certificate, or another. A body, and each event, may have `kMaxReplyBytes`. Each thread
// keeps its connections open for its next call.
absl::StatusOr<HttpResponse> Post(const HttpRequest& request, const std::stop_token& stop,
                                  const EventSink& sink = {});

// The error for an answer above `kMaxReplyBytes`.
absl::Status TooLarge();

// For a part of a URL's path, or a value in a form.
std::string UrlEscaped(absl::string_view text);

}  // namespace coppice
