#pragma once

#include <stop_token>
#include <string>

#include "client/worker/models/http.h"
#include "coppice/v1/task.pb.h"

namespace coppice {

// One route of an OpenAI-style server, with its key.
class Provider {
 public:
  // An empty `api_base` stands for $OPENAI_BASE_URL, or OpenAI's; an empty `key_variable` for
  // OPENAI_API_KEY. FAILED_PRECONDITION when the key is needed and missing.
  static absl::StatusOr<Provider> Find(std::string api_base, const std::string& key_variable,
                                       absl::string_view route);

  // As `coppice::Post`, for JSON. The answer does not hold the key.
  absl::StatusOr<HttpResponse> Post(const std::string& body, absl::Duration timeout,
                                    const std::stop_token& stop) const;
  // Puts the URL, less its secrets, before a message.
  std::string Blame(absl::string_view message) const;

 private:
  std::string url_;
  std::string key_;
};

// From a base such as `https://host/v1`, and a route such as `/embeddings`.
std::string UrlOf(absl::string_view api_base, absl::string_view route);

}  // namespace coppice
