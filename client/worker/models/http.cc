#include "client/worker/models/http.h"

#include <curl/curl.h>

#include <array>
#include <memory>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/files.h"
#include "base/limits.h"
#include "base/units.h"

namespace coppice {
namespace {

constexpr int64_t kConnectMillis = 10'000;

size_t TakeBody(const char* data, size_t /*one*/, size_t size, HttpResponse* response) {
  response->body.append(data, size);
  return std::ssize(response->body) <= kMaxReplyBytes ? size : 0;
}

size_t TakeHeader(const char* data, size_t /*one*/, size_t size, HttpResponse* response) {
  const std::pair<absl::string_view, absl::string_view> parts =
      absl::StrSplit(absl::string_view(data, size), absl::MaxSplits(':', 1));
  response->headers[absl::AsciiStrToLower(parts.first)] =
      std::string(absl::StripAsciiWhitespace(parts.second));
  return size;
}

// libcurl calls this at least once a second.
int ShouldStop(const std::stop_token* stop, curl_off_t /*unused*/, curl_off_t /*unused*/,
               curl_off_t /*unused*/, curl_off_t /*unused*/) {
  return stop->stop_requested() ? 1 : 0;
}

absl::Status ErrorOf(CURLcode code, absl::string_view detail, const HttpRequest& request) {
  if (detail.empty()) detail = curl_easy_strerror(code);
  switch (code) {
    case CURLE_ABORTED_BY_CALLBACK:
      return absl::CancelledError("stopped");
    case CURLE_OPERATION_TIMEDOUT:
      return absl::DeadlineExceededError(absl::StrCat("no answer in time (", detail,
                                                      "; the generator's `timeout` is ",
                                                      FormatSpan(request.timeout), ")"));
    case CURLE_WRITE_ERROR:
      return absl::OutOfRangeError("the answer is above the limit of " +
                                   FormatSize(kMaxReplyBytes));
    case CURLE_URL_MALFORMAT:
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_SSL_CACERT_BADFILE:
      return absl::FailedPreconditionError(detail);
    case CURLE_PEER_FAILED_VERIFICATION:
      return absl::FailedPreconditionError(
          absl::StrCat(detail, ". $CURL_CA_BUNDLE names a private certificate authority"));
    default:
      return absl::UnavailableError(detail);
  }
}

// libcurl reads the proxy variables itself, and leaves these to the `curl` command.
void TrustAsCurlDoes(CURL* curl) {
  const std::string bundle = Environment("CURL_CA_BUNDLE");
  const std::string file = bundle.empty() ? Environment("SSL_CERT_FILE") : bundle;
  const std::string folder = bundle.empty() ? Environment("SSL_CERT_DIR") : "";
  for (const CURLoption option : {CURLOPT_CAINFO, CURLOPT_PROXY_CAINFO}) {
    if (!file.empty()) curl_easy_setopt(curl, option, file.c_str());
  }
  for (const CURLoption option : {CURLOPT_CAPATH, CURLOPT_PROXY_CAPATH}) {
    if (!folder.empty()) curl_easy_setopt(curl, option, folder.c_str());
  }
}

}  // namespace

absl::StatusOr<HttpResponse> Post(const HttpRequest& request, const std::stop_token& stop) {
  [[maybe_unused]] static const CURLcode kInitialized = curl_global_init(CURL_GLOBAL_DEFAULT);
  thread_local const std::unique_ptr<CURL, void (*)(CURL*)> kHandle(curl_easy_init(),
                                                                    curl_easy_cleanup);
  CURL* curl = kHandle.get();
  // An empty `Expect` spares a large request a second's wait for "100 Continue".
  curl_slist* headers = curl_slist_append(nullptr, "Expect:");
  for (const std::string& header : request.headers)
    headers = curl_slist_append(headers, header.c_str());
  const absl::Cleanup reset = [&] {
    curl_easy_reset(curl);
    curl_slist_free_all(headers);
  };

  HttpResponse response;
  std::array<char, CURL_ERROR_SIZE> detail{};
  TrustAsCurlDoes(curl);
  curl_easy_setopt(curl, CURLOPT_URL, request.url.c_str());
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "coppice");
  curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
  curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request.body.data());
  curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "");
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, kConnectMillis);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS,
                   std::max<int64_t>(absl::ToInt64Milliseconds(request.timeout), 1));
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, TakeBody);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &response);
  curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, TakeHeader);
  curl_easy_setopt(curl, CURLOPT_HEADERDATA, &response);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, ShouldStop);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &stop);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, detail.data());
  if (const CURLcode code = curl_easy_perform(curl); code != CURLE_OK)
    return ErrorOf(code, detail.data(), request);
  long status = 0;  // NOLINT(google-runtime-int): libcurl's type.
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  response.status = static_cast<int>(status);
  return response;
}

}  // namespace coppice
