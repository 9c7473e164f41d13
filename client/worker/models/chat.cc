#include "client/worker/models/chat.h"

#include <curl/curl.h>
#include <re2/re2.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/time/clock.h"
#include "base/failure.h"
#include "base/json.h"
#include "base/problem/needs.h"
#include "base/text.h"
#include "base/times.h"
#include "base/units.h"
#include "base/usage.h"
#include "nlohmann/json.hpp"
#include "re2/re2.h"

namespace coppice {
namespace {

using nlohmann::json;

// Null for what is missing. Steps into the first item of a list, as of `choices`, and as of the
// list that Gemini wraps its errors in.
const json& At(const json& value, std::initializer_list<const char*> keys) {
  static const json kNull;
  const json* at = &value;
  for (const char* key : keys) {
    if (at->is_array() && !at->empty()) at = &at->front();
    if (!at->is_object() || !at->contains(key)) return kNull;
    at = &(*at)[key];
  }
  return *at;
}

std::string Text(const json& value) { return value.is_string() ? value.get<std::string>() : ""; }

int64_t Count(const json& value) {
  return value.is_number() ? static_cast<int64_t>(std::clamp(value.get<double>(), 0.0, 1e10)) : 0;
}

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
      "insufficient_quota|credit_balance_exhausted|(spend|usage)_limit_(exceeded|reached)"};
  // Waiting cannot help these, but another prompt may pass.
  static const LazyRE2 kThisPrompt = {
      "(?i)context_length_exceeded|exceed_context_size|maximum context length|request too "
      "large|content_filter|content_policy|invalid_prompt|moderation"};
  if (status == 402 || RE2::PartialMatch(about, *kNoMoney)) return v1::FAULT_KIND_FATAL;
  if (status == 413 || RE2::PartialMatch(about, *kThisPrompt)) return v1::FAULT_KIND_REJECTED;
  if (should_retry == "false") return v1::FAULT_KIND_FATAL;
  if (status == 429) return v1::FAULT_KIND_THROTTLED;
  // A 404 is most often a wrong URL or model, but proxies also give it while they restart.
  const bool passing =
      status < 300 || status == 404 || status == 408 || status == 409 || status >= 500;
  return passing || should_retry == "true" ? v1::FAULT_KIND_TRANSIENT : v1::FAULT_KIND_FATAL;
}

v1::Fault FaultOf(const HttpResponse& response, const json& body) {
  const json& error =
      At(body, {"error"}).is_null() ? At(body, {"choices", "error"}) : At(body, {"error"});
  std::string message = error.is_string() ? Text(error) : Text(At(error, {"message"}));
  if (message.empty()) message = response.body;
  // Once a model has started, some routers answer 200 and put the real status in the body.
  const int64_t inner = Count(At(error, {"code"}));
  const int64_t status =
      response.status == 200 && inner >= 400 && inner < 600 ? inner : response.status;
  const v1::FaultKind kind =
      KindOf(status, error.is_null() ? message : error.dump(), Header(response, "x-should-retry"));

  const std::string field = Text(At(error, {"param"}));
  const std::string code = Text(At(error, {"code"}));
  v1::Fault fault =
      MakeFault(kind, "HTTP ", status, code.empty() ? "" : " (" + OneLine(code, 100) + ")",
                response.status == 200 && error.is_null() ? ", but no chat completion" : "", ": ",
                OneLine(message, 600));
  if (!field.empty() && kind == v1::FAULT_KIND_FATAL) {
    absl::StrAppend(fault.mutable_message(), " The provider refuses the request's field `",
                    OneLine(field, 100), "`: change or remove it in the problem's `model`");
  }
  *fault.mutable_retry_after() = ToProto(RetryAfter(response));
  return fault;
}

std::string ContentOf(const json& content) {
  if (!content.is_array()) return Text(content);
  std::string text;
  for (const json& part : content) {
    if (IsOneOf(Text(At(part, {"type"})), {"", "text", "output_text"}))
      text += Text(At(part, {"text"}));
  }
  return text;
}

v1::Usage Priced(const v1::Model& model, int64_t input, int64_t cached, int64_t output) {
  const double cached_price =
      model.has_cached_input_price() ? model.cached_input_price() : model.input_price();
  v1::Usage usage;
  usage.set_input_tokens(input);
  usage.set_output_tokens(output);
  usage.set_cost_usd((static_cast<double>(input - cached) * model.input_price() +
                      static_cast<double>(cached) * cached_price +
                      static_cast<double>(output) * model.output_price()) /
                     1e6);
  return usage;
}

// Cached and reasoning tokens are inside the two counts. Gemini leaves its thinking out of
// `completion_tokens`, but not out of the total.
v1::Usage UsageOf(const v1::Model& model, const json& usage) {
  const int64_t input = Count(At(usage, {"prompt_tokens"}));
  return Priced(model, input,
                std::min(input, Count(At(usage, {"prompt_tokens_details", "cached_tokens"}))),
                std::max(Count(At(usage, {"completion_tokens"})),
                         Count(At(usage, {"total_tokens"})) - input));
}

Json Describe(const Tool& tool) {
  Json schema = {{"type", "object"}, {"properties", Json::object()}, {"required", Json::array()}};
  for (const Tool::Parameter& parameter : tool.parameters) {
    schema["properties"][parameter.name] = {{"type", parameter.type},
                                            {"description", parameter.description}};
    if (parameter.required) schema["required"].push_back(parameter.name);
  }
  return {{"type", "function"},
          {"function",
           {{"name", tool.name}, {"description", tool.description}, {"parameters", schema}}}};
}

Json Describe(const ChatMessage& message) {
  if (!message.verbatim.empty()) return Json::parse(message.verbatim);
  Json described = {{"role", message.role}, {"content", message.text}};
  if (message.role == "tool") described["tool_call_id"] = message.call_id;
  return described;
}

void ReadCalls(const json& message, ChatAnswer& answer) {
  answer.turn = {"assistant", answer.text};
  const json& calls = At(message, {"tool_calls"});
  if (!calls.is_array() || calls.empty()) return;
  for (const json& call : calls) {
    const json& arguments = At(call, {"function", "arguments"});
    answer.calls.push_back({Text(At(call, {"id"})), Text(At(call, {"function", "name"})),
                            arguments.is_string() ? Text(arguments) : arguments.dump()});
  }
  json turn = {{"role", "assistant"}, {"content", At(message, {"content"})}, {"tool_calls", calls}};
  for (const char* key : {"reasoning_content", "reasoning_details"}) {
    if (!At(message, {key}).is_null()) turn[key] = message[key];
  }
  answer.turn.verbatim = turn.dump();
}

}  // namespace

std::string ChatRequestBody(const v1::Model& model, const std::vector<ChatMessage>& messages,
                            const std::vector<Tool>& tools) {
  Json body = {{"model", model.name()}, {"messages", Json::array()}};
  for (const ChatMessage& message : messages) body["messages"].push_back(Describe(message));
  for (const Tool& tool : tools) body["tools"].push_back(Describe(tool));
  if (model.has_max_tokens()) body["max_tokens"] = model.max_tokens();
  if (model.has_max_completion_tokens())
    body["max_completion_tokens"] = model.max_completion_tokens();
  if (model.has_temperature()) body["temperature"] = model.temperature();
  if (model.has_top_p()) body["top_p"] = model.top_p();
  if (!model.reasoning_effort().empty()) body["reasoning_effort"] = model.reasoning_effort();
  return Dump(body);
}

ChatAnswer ReadChatResponse(const v1::Model& model, const HttpResponse& response,
                            size_t request_bytes) {
  const json body = ParseJson(response.body).value_or(json());
  const json& message = At(body, {"choices", "message"});
  const std::string finish = Text(At(body, {"choices", "finish_reason"}));
  ChatAnswer answer = {.usage = UsageOf(model, At(body, {"usage"}))};
  if (response.status != 200 || !message.is_object() || finish == "error" ||
      !At(body, {"error"}).is_null()) {
    answer.fault = FaultOf(response, body);
    return answer;
  }
  answer.text = ContentOf(At(message, {"content"}));
  ReadCalls(message, answer);
  answer.truncated = finish == "length";
  answer.refusal = finish == "content_filter" ? "the provider's content filter stopped the answer"
                                              : Text(At(message, {"refusal"}));
  if (Tokens(answer.usage) == 0) {
    // On the high side, since a budget rests on it.
    constexpr int kBytesPerToken = 3;
    answer.usage = Priced(model, static_cast<int64_t>(request_bytes) / kBytesPerToken, 0,
                          std::ssize(message.dump()) / kBytesPerToken);
    answer.usage.set_estimated(true);
  }
  return answer;
}

}  // namespace coppice
