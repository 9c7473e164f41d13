#include "client/worker/models/http_fault.h"

#include <curl/curl.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/failure.h"
#include "base/text.h"
#include "base/times.h"
#include "base/units.h"
#include "client/worker/models/dialect.h"
#include "re2/re2.h"

namespace coppice {
namespace {

using nlohmann::json;

std::string Header(const HttpResponse& response, const std::string& name) {
  const auto found = response.headers.find(name);
  return found == response.headers.end() ? "" : found->second;
}

absl::Duration RetryAfter(const HttpResponse& response) {
  const std::string after = Header(response, "retry-after");
  absl::Duration wait;
  if (const auto millis = ParseNumber(Header(response, "retry-after-ms"))) {
    wait = absl::Milliseconds(*millis);
  } else if (const auto seconds = ParseNumber(after)) {
    wait = absl::Seconds(*seconds);
  } else if (const time_t date = curl_getdate(after.c_str(), nullptr); date > 0) {
    wait = absl::FromTimeT(date) - absl::Now();
  }
  return std::clamp(wait, absl::ZeroDuration(), kLongestSpan);
}

v1::FaultKind KindOf(int64_t status, const std::string& about, const std::string& should_retry) {
  static const LazyRE2 kNoMoney = {
      "insufficient_quota|credit_balance_exhausted|(spend|usage)_limit_(exceeded|reached)|"
      "credit balance is too low"};
  // Waiting cannot help these, but another prompt may pass.
  static const LazyRE2 kThisPrompt = {
      "(?i)context_length_exceeded|exceed_context_size|maximum context length|request too "
      "large|content_filter|content_policy|invalid_prompt|moderation|prompt is too long"};
  if (status == 402 || RE2::PartialMatch(about, *kNoMoney)) return v1::FAULT_KIND_FATAL;
  if (status == 413 || RE2::PartialMatch(about, *kThisPrompt)) return v1::FAULT_KIND_REJECTED;
  if (should_retry == "false") return v1::FAULT_KIND_FATAL;
  if (status == 429) return v1::FAULT_KIND_THROTTLED;
  // A 404 is most often a wrong URL or model, but proxies also give it while they restart.
  const bool passing =
      status < 300 || status == 404 || status == 408 || status == 409 || status >= 500;
  return passing || should_retry == "true" ? v1::FAULT_KIND_TRANSIENT : v1::FAULT_KIND_FATAL;
}

}  // namespace

v1::Fault FaultOf(const HttpResponse& response, const json& body) {
  const json& error =
      At(body, {"error"}).is_null() ? At(body, {"choices", "error"}) : At(body, {"error"});
  std::string message = error.is_string() ? TextAt(error, {}) : TextAt(error, {"message"});
  if (message.empty()) message = response.body;
  // Once a model has started, some routers answer 200 and put the real status in the body.
  const int64_t inner = CountAt(error, {"code"});
  const int64_t status =
      response.status == 200 && inner >= 400 && inner < 600 ? inner : response.status;
  const v1::FaultKind kind =
      KindOf(status, error.is_null() ? message : error.dump(), Header(response, "x-should-retry"));

  const std::string field = TextAt(error, {"param"});
  const std::string code = TextAt(error, {"code"});
  v1::Fault fault =
      MakeFault(kind, "HTTP ", status, code.empty() ? "" : " (" + OneLine(code, 100) + ")",
                response.status == 200 && error.is_null() ? ", but no answer of a model" : "", ": ",
                OneLine(message, 600));
  if (!field.empty() && kind == v1::FAULT_KIND_FATAL) {
    absl::StrAppend(fault.mutable_message(), " The provider refuses the request's field `",
                    OneLine(field, 100), "`: change or remove it in the problem's `model`");
  }
  *fault.mutable_retry_after() = ToProto(RetryAfter(response));
  return fault;
}

}  // namespace coppice
