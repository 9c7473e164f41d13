#include "client/worker/models/http_fault.h"

#include <curl/curl.h>

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/failure.h"
#include "base/text.h"
#include "base/times.h"
#include "base/units.h"
#include "client/worker/models/json_fields.h"
#include "re2/re2.h"

namespace coppice {
namespace {

using nlohmann::json;

std::string Header(const HttpResponse& response, const std::string& name) {
  const auto found = response.headers.find(name);
  return found == response.headers.end() ? "" : found->second;
}

std::optional<absl::Duration> WaitInHeaders(const HttpResponse& response) {
  const std::string after = Header(response, "retry-after");
  if (const auto millis = ParseNumber(Header(response, "retry-after-ms")))
    return absl::Milliseconds(*millis);
  if (const auto seconds = ParseNumber(after)) return absl::Seconds(*seconds);
  const time_t date = curl_getdate(after.c_str(), nullptr);
  return date > 0 ? std::optional(absl::FromTimeT(date) - absl::Now()) : std::nullopt;
}

// Google's `RetryInfo`; OpenRouter's time of the reset; or a sentence, as OpenAI's and Azure's.
absl::Duration WaitInBody(const std::string& about) {
  static const LazyRE2 kDelay = {R"re("retryDelay":\s*"([\d.]+s)")re"};
  static const LazyRE2 kReset = {R"re((?i)"X-RateLimit-Reset":\s*"?(\d{13})\b)re"};
  static const LazyRE2 kSentence = {
      R"((?i)(?:try again|retry) (?:in|after) ((?:[\d.]+(?:ms|[hms]))+\b|[\d.]+ (?:second|minute|hour)))"};
  if (int64_t millis = 0; RE2::PartialMatch(about, *kReset, &millis))
    return absl::FromUnixMillis(millis) - absl::Now();
  std::string span;
  if (!RE2::PartialMatch(about, *kDelay, &span)) RE2::PartialMatch(about, *kSentence, &span);
  return ParseDuration(span).value_or(absl::ZeroDuration());
}

// Gemini names a wait of seconds even when it is the day's quota that is used up. Others that limit
// a day name the true wait, if any.
bool IsQuotaOfADay(const std::string& about, absl::Duration wait) {
  static const LazyRE2 kGoogles = {R"("quotaId":\s*"[^"]*PerDay)"};
  static const LazyRE2 kOthers = {R"((?i)\bper[ _-]day\b|\bdaily (quota|limit))"};
  return RE2::PartialMatch(about, *kGoogles) ||
         (wait <= absl::ZeroDuration() && RE2::PartialMatch(about, *kOthers));
}

// Once a model has started, the status is 200, and the error holds the real one or its name.
int64_t StatusOf(const HttpResponse& response, const json& error) {
  if (response.status != 200) return response.status;
  if (const int64_t code = CountAt(error, {"code"}); code >= 400 && code < 600) return code;
  const std::string names = TextAt(error, {"type"}) + TextAt(error, {"code"});
  return absl::StrContains(names, "rate_limit") ? 429 : response.status;
}

v1::FaultKind KindOf(int64_t status, const std::string& about, const std::string& should_retry) {
  static const LazyRE2 kNoMoney = {
      "insufficient_quota|credit_balance_exhausted|(spend|usage)_limit_(exceeded|reached)|"
      "credit balance is too low"};
  // Waiting cannot help these, but another prompt may pass.
  static const LazyRE2 kThisPrompt = {
      "(?i)context_length_exceeded|exceed_context_size|maximum context length|request too "
      "large|content.filter|content_policy|invalid_prompt|moderation|prompt is too long"};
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
  const int64_t status = StatusOf(response, error);
  const std::string about = error.is_null() ? message : error.dump();
  const absl::Duration wait = std::clamp(
      std::max(WaitInHeaders(response).value_or(absl::ZeroDuration()), WaitInBody(about)),
      absl::ZeroDuration(), kLongestSpan);
  v1::FaultKind kind = KindOf(status, about, Header(response, "x-should-retry"));
  const bool daily = kind == v1::FAULT_KIND_THROTTLED && IsQuotaOfADay(about, wait);
  if (daily) kind = v1::FAULT_KIND_FATAL;

  const std::string field = TextAt(error, {"param"});
  const std::string code = TextAt(error, {"code"});
  v1::Fault fault =
      MakeFault(kind, "HTTP ", status, code.empty() ? "" : " (" + OneLine(code, 100) + ")",
                response.status == 200 && error.is_null() ? ", but no answer of a model"
                : status == 200                           ? ", and then an error"
                                                          : "",
                ": ", OneLine(message, 600));
  if (daily) {
    absl::StrAppend(
        fault.mutable_message(),
        " That is a day's quota: resume when it renews, raise it, or use another model");
    return fault;
  }
  if (!field.empty() && kind == v1::FAULT_KIND_FATAL) {
    absl::StrAppend(fault.mutable_message(), " The provider refuses the request's field `",
                    OneLine(field, 100), "`: change or remove it in the problem's `model`");
  }
  *fault.mutable_retry_after() = ToProto(wait);
  return fault;
}

v1::Fault FaultOf(const absl::Status& error) {
  return MakeFault(absl::IsFailedPrecondition(error) ? v1::FAULT_KIND_FATAL
                   : absl::IsOutOfRange(error)       ? v1::FAULT_KIND_REJECTED
                                                     : v1::FAULT_KIND_TRANSIENT,
                   ToUtf8(error.message()));
}

}  // namespace coppice
