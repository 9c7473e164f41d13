#pragma once

#include <stop_token>
#include <string>

#include "client/worker/models/endpoint.h"
#include "client/worker/models/http.h"

namespace coppice {

// Where a model is served, in which API, and how a request proves its right to it.
class Provider {
 public:
  enum class Use { kText, kTools, kEmbedding };

  // FAILED_PRECONDITION when the endpoint or the key is needed and missing. Another error is from
  // fetching a cloud's token, and may pass.
  static absl::StatusOr<Provider> Find(const v1::Model& model, Use use, const CallContext& context);

  // As `coppice::Post`, for JSON. Neither the response nor an event holds the key.
  absl::StatusOr<HttpResponse> Post(std::string body, absl::Duration timeout,
                                    const std::stop_token& stop, const EventSink& sink = {}) const;
  // Puts the URL, less its secrets, before a message.
  std::string Blame(absl::string_view message) const;

  const std::string& url() const { return request_.url; }
  v1::ModelApi api() const { return api_; }
  // It is OpenAI's or Azure's own server, and no gateway.
  bool is_first_party() const { return first_party_; }
  // Its key came from `Endpoint::keys`, so one that is refused can be renewed.
  bool has_renewable_key() const { return renewable_; }

 private:
  absl::Status UseKey(const v1::Model& model, const std::string& base);
  absl::Status UseBedrock(const v1::Model& model, std::string base, const CallContext& context);
  absl::Status UseVertex(const v1::Model& model, std::string base, const CallContext& context);
  absl::Status AddSecret(absl::string_view header, const std::string& secret);

  HttpRequest request_;
  v1::ModelApi api_ = v1::MODEL_API_UNSPECIFIED;
  std::string route_;
  std::string secret_;
  bool first_party_ = false;
  bool renewable_ = false;
};

// From a base such as `https://host/v1`, and a route such as `/embeddings`.
std::string UrlOf(absl::string_view api_base, absl::string_view route);

}  // namespace coppice
