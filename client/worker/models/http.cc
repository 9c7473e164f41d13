#include "client/worker/models/http.h"

#include <curl/curl.h>

#include <array>
#include <memory>
#include <optional>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/files.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/times.h"
#include "base/units.h"
#include "client/worker/models/event_stream.h"

namespace coppice {
namespace {

constexpr int64_t kConnectMillis = 10'000;

// A server that has sent its last event is given this long to end the response, which keeps the
// connection fit for the next call.
constexpr absl::Duration kLinger = absl::Seconds(2);

// What libcurl's callbacks share.
struct Transfer {
  const HttpRequest& request;
  const std::stop_token& stop;
  const EventSink& sink;
  HttpResponse response;
  absl::Time last_heard = Now();
  // Unset until the body's first sign tells. Servers' content types are less sure than that.
  std::optional<bool> streams;
  EventStream events;
  Flow flow = Flow::kGoOn;

  void TakeEvent(absl::string_view data) {
    if (flow == Flow::kGoOn) flow = sink(data);
  }
};

size_t TakeBody(const char* data, size_t /*one*/, size_t size, Transfer* transfer) {
  if (transfer->flow == Flow::kGoOn) transfer->last_heard = Now();
  const absl::string_view bytes(data, size);
  const absl::string_view start = absl::StripLeadingAsciiWhitespace(WithoutByteOrderMark(bytes));
  // A comment, or the field `data`, `event`, `id` or `retry`.
  if (!transfer->streams && !start.empty())
    transfer->streams =
        transfer->sink && transfer->response.status == 200 && absl::StrContains(":deir", start[0]);
  if (transfer->streams.value_or(false)) {
    transfer->events.Feed(bytes, [&](absl::string_view event) { transfer->TakeEvent(event); });
  } else {
    transfer->response.body.append(data, size);
  }
  if (transfer->response.body.size() + transfer->events.pending_bytes() > kMaxReplyBytes)
    transfer->flow = Flow::kTooLarge;
  return transfer->flow == Flow::kTooLarge ? 0 : size;
}

size_t TakeHeader(const char* data, size_t /*one*/, size_t size, Transfer* transfer) {
  transfer->last_heard = Now();
  const absl::string_view line(data, size);
  if (absl::StartsWith(line, "HTTP/") &&
      absl::SimpleAtoi(line.substr(line.find(' ') + 1, 3), &transfer->response.status))
    return size;
  const std::pair<absl::string_view, absl::string_view> parts =
      absl::StrSplit(line, absl::MaxSplits(':', 1));
  transfer->response.headers[absl::AsciiStrToLower(parts.first)] =
      std::string(absl::StripAsciiWhitespace(parts.second));
  return size;
}

// libcurl calls this at least once a second.
int ShouldStop(const Transfer* transfer, curl_off_t /*unused*/, curl_off_t /*unused*/,
               curl_off_t /*unused*/, curl_off_t /*unused*/) {
  const absl::Duration patience =
      transfer->flow == Flow::kComplete ? kLinger : transfer->request.idle_timeout;
  return transfer->stop.stop_requested() || Now() - transfer->last_heard > patience ? 1 : 0;
}

absl::Status ErrorOf(CURLcode code, absl::string_view detail, const Transfer& transfer) {
  if (detail.empty()) detail = curl_easy_strerror(code);
  switch (code) {
    case CURLE_ABORTED_BY_CALLBACK:
      if (transfer.stop.stop_requested()) return absl::CancelledError("stopped");
      return absl::DeadlineExceededError(absl::StrCat("it sent nothing for ",
                                                      FormatSpan(transfer.request.idle_timeout),
                                                      ", which is the model's `idle_timeout`"));
    case CURLE_OPERATION_TIMEDOUT:
      return absl::DeadlineExceededError(
          absl::StrCat("no answer in time (", detail,
                       transfer.request.timeout == absl::InfiniteDuration()
                           ? ")"
                           : "; the `timeout` is " + FormatSpan(transfer.request.timeout) + ")"));
    case CURLE_WRITE_ERROR:
      return TooLarge();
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

void Sign(const AwsSigning& signing, CURL* curl) {
  if (signing.scope.empty()) return;
  curl_easy_setopt(curl, CURLOPT_AWS_SIGV4, ("aws:amz:" + signing.scope).c_str());
  curl_easy_setopt(curl, CURLOPT_USERNAME, signing.key_id.c_str());
  curl_easy_setopt(curl, CURLOPT_PASSWORD, signing.secret.c_str());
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

absl::StatusOr<HttpResponse> Post(const HttpRequest& request, const std::stop_token& stop,
                                  const EventSink& sink) {
  [[maybe_unused]] static const CURLcode kInitialized = curl_global_init(CURL_GLOBAL_DEFAULT);
  thread_local const std::unique_ptr<CURL, void (*)(CURL*)> kHandle(curl_easy_init(),
                                                                    curl_easy_cleanup);
  CURL* curl = kHandle.get();
  // An empty `Expect` spares a large request a second's wait for "100 Continue". But libcurl would
  // sign that header, which it does not send.
  curl_slist* headers =
      request.signing.scope.empty() ? curl_slist_append(nullptr, "Expect:") : nullptr;
  for (const std::string& header : request.headers)
    headers = curl_slist_append(headers, header.c_str());
  const absl::Cleanup reset = [&] {
    curl_easy_reset(curl);
    curl_slist_free_all(headers);
  };

  Transfer transfer = {request, stop, sink};
  std::array<char, CURL_ERROR_SIZE> detail{};
  TrustAsCurlDoes(curl);
  Sign(request.signing, curl);
  curl_easy_setopt(curl, CURLOPT_URL, request.url.c_str());
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "coppice");
  curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
  curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request.body.data());
  curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "");
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, kConnectMillis);
  if (request.timeout != absl::InfiniteDuration())
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS,
                     std::max<int64_t>(absl::ToInt64Milliseconds(request.timeout), 1));
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, TakeBody);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &transfer);
  curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, TakeHeader);
  curl_easy_setopt(curl, CURLOPT_HEADERDATA, &transfer);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, ShouldStop);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &transfer);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, detail.data());
  const CURLcode code = curl_easy_perform(curl);
  if (code == CURLE_OK) {
    transfer.events.Close([&](absl::string_view event) { transfer.TakeEvent(event); });
  } else if (transfer.flow != Flow::kComplete) {
    curl_off_t sent = 0;
    curl_easy_getinfo(curl, CURLINFO_SIZE_UPLOAD_T, &sent);
    transfer.response.broken = ErrorOf(code, detail.data(), transfer);
    if (sent < std::ssize(request.body)) return transfer.response.broken;
  }
  return std::move(transfer.response);
}

absl::Status TooLarge() {
  return absl::OutOfRangeError("the answer is above the limit of " + FormatSize(kMaxReplyBytes));
}

std::string UrlEscaped(absl::string_view text) {
  if (text.empty()) return "";
  const std::unique_ptr<char, decltype(&curl_free)> escaped(
      curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())), curl_free);
  return escaped.get();
}

}  // namespace coppice
