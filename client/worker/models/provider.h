#pragma once

#include <stop_token>
#include <string>

#include "client/worker/models/http.h"
#include "coppice/v1/task.pb.h"

namespace coppice {

// One route of a model's server, with its key.
class Provider {
 public:
  // `api_base`, unless it is empty, goes before the model's. FAILED_PRECONDITION when the endpoint
  // or the key is needed and missing.
  static absl::StatusOr<Provider> Find(const v1::Model& model, std::string api_base,
                                       absl::string_view route);

  // As `coppice::Post`, for JSON. The answer does not hold the key.
  absl::StatusOr<HttpResponse> Post(const std::string& body, absl::Duration timeout,
                                    const std::stop_token& stop) const;
  // Puts the URL, less its secrets, before a message.
  std::string Blame(absl::string_view message) const;

  const std::string& url() const { return url_; }

 private:
  std::string url_;
  std::string key_;
  std::vector<std::string> headers_;
};

// From a base such as `https://host/v1`, and a route such as `/embeddings`.
std::string UrlOf(absl::string_view api_base, absl::string_view route);

}  // namespace coppice
